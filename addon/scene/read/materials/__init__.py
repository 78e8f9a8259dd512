"""How much light a mesh's materials stop, read from their node trees."""

from .cache import MaterialCache
from .opacity import opacity_of

__all__ = ["MaterialCache", "opacity_of"]
