# A fixed distance, so that pieces baked apart match.
import bpy

settings = bpy.context.scene.vertex_ao

settings.distance = 2.0
settings.falloff = 1.0
