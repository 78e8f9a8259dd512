"""Blender's own data, one mesh or object at a time, and what the add-on keeps in it."""
