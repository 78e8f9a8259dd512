# A latitude-longitude fan of 64 rays from each vertex, into alpha.
import bpy

settings = bpy.context.scene.vertex_ao

settings.channel = "A"
settings.method = "VERTEX"
settings.pattern = "GRID"
settings.azimuth_rays = 8
settings.elevation_rays = 8
settings.distance = 0.3
settings.offset = 0.001
