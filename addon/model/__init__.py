"""Plain data that every host and the core agree on. Nothing in this package imports bpy."""
