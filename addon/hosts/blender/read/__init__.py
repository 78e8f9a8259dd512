"""Reads Blender's data into arrays, and leaves the scene as it was."""
