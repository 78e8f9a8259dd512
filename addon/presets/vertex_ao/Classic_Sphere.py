# 150 rays from each vertex in all directions, against the object itself.
import bpy

settings = bpy.context.scene.vertex_ao

settings.channel = "RGB"
settings.method = "VERTEX"
settings.pattern = "CUBE"
settings.cube_side = 5
settings.distance = 10.0
settings.offset = 0.001
settings.occluders = "SELF"
