# Into the alpha of the one colour set that engines read, beside the painted colours.
import bpy

settings = bpy.context.scene.vertex_ao

settings.destination = "COLOR"
settings.channel = "A"
settings.data_type = "BYTE_COLOR"
