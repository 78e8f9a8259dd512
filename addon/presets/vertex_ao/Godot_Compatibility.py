# The Compatibility renderer takes vertex colours for sRGB.
import bpy

settings = bpy.context.scene.vertex_ao

settings.destination = "COLOR"
settings.attribute = ""
settings.channel = "RGB"
settings.domain = "CORNER"
settings.data_type = "FLOAT_COLOR"
settings.encoding = "SRGB"
settings.fill = (1.0, 1.0, 1.0, 1.0)
