# Soft and never black, since limbs move away from what shades them.
import bpy

settings = bpy.context.scene.vertex_ao

settings.occluders = "SELECTED"
settings.falloff = 1.0
settings.floor = 0.25
