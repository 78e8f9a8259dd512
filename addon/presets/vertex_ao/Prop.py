# A prop can be placed anywhere, so its surroundings in this file do not shade it.
import bpy

settings = bpy.context.scene.vertex_ao

settings.occluders = "SELECTED"
settings.falloff = 0.5
