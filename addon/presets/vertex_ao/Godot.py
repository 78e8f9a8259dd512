# For Forward+ and Mobile. Its generated levels of detail keep the shade of RGB, and not of alpha.
import bpy

settings = bpy.context.scene.vertex_ao

settings.destination = "COLOR"
settings.attribute = ""
settings.channel = "RGB"
settings.domain = "CORNER"
settings.data_type = "FLOAT_COLOR"
settings.encoding = "LINEAR"
settings.fill = (1.0, 1.0, 1.0, 1.0)
