# It reads "Color 1" only as bytes on corners, and passes them on. Red is AO, and green would glow.
import bpy

settings = bpy.context.scene.vertex_ao

settings.destination = "COLOR"
settings.attribute = "Color 1"
settings.channel = "R"
settings.domain = "CORNER"
settings.data_type = "BYTE_COLOR"
settings.encoding = "BYTES"
settings.fill = (1.0, 0.0, 0.0, 1.0)
