"""Tells where the mesh as it is shown came from, so that a bake can be carried back."""

from .tracer import Tracer, tracing

__all__ = ["Tracer", "tracing"]
