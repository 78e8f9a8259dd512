"""Bakes a model file's own objects, for the formats that are patched. Nothing here imports bpy."""
