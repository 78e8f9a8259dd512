# Unreal can convert red, green and blue to sRGB as it imports them, but never alpha.
import bpy

settings = bpy.context.scene.vertex_ao

settings.destination = "COLOR"
settings.attribute = ""
settings.channel = "A"
settings.domain = "CORNER"
settings.data_type = "FLOAT_COLOR"
settings.encoding = "LINEAR"
settings.fill = (1.0, 1.0, 1.0, 1.0)
