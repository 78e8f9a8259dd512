"""How much light a mesh's materials stop, read from their node trees."""

from .cache import MaterialCache
from .slots import materials_of

__all__ = ["MaterialCache", "materials_of"]
