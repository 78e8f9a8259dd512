# Four masks for a shader, in one colour attribute.
import bpy

settings = bpy.context.scene.vertex_ao

settings.pack = True
settings.pack_r = "AO"
settings.pack_g = "CURVATURE"
settings.pack_b = "THICKNESS"
settings.pack_a = "HEIGHT"
