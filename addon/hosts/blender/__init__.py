"""Blender data to arrays and back: plan, gather, trace, tone, write."""
