# Light passes through leaves, so the inside of a crown stays bright enough to read.
import bpy

settings = bpy.context.scene.vertex_ao

settings.occluders = "SELECTED"
settings.transparency = True
settings.strength = 0.8
settings.floor = 0.3
