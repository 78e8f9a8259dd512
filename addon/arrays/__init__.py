"""Settings and the numpy-level API. Nothing in this package imports bpy."""
