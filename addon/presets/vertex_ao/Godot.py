# The imported material multiplies its albedo by the first colour set, as linear numbers.
import bpy

settings = bpy.context.scene.vertex_ao

settings.destination = "COLOR"
settings.attribute = ""
settings.channel = "RGB"
settings.domain = "CORNER"
settings.data_type = "FLOAT_COLOR"
settings.encoding = "LINEAR"
settings.fill = (1.0, 1.0, 1.0, 1.0)
