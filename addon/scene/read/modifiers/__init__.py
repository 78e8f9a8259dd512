"""Carries a bake of the mesh as it is shown back to the mesh that the user edits."""

from ....arrays.transfer import Carried, Origin, carry_back, close_seams
from .tracer import Tracer, tracing

__all__ = ["Carried", "Origin", "Tracer", "carry_back", "close_seams", "tracing"]
