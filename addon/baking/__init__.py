"""From a scene to its colours, whatever host it came from. Nothing here imports bpy."""
