"""What is baked and what casts, by name and role. Nothing in this package imports bpy."""
