# It applies sRGB to the first colours, which its importer calls "Col". The night's are "Col.001".
import bpy

settings = bpy.context.scene.vertex_ao

settings.destination = "COLOR"
settings.attribute = "Col"
settings.channel = "RGB"
settings.domain = "CORNER"
settings.data_type = "BYTE_COLOR"
settings.encoding = "LINEAR"
settings.fill = (1.0, 1.0, 1.0, 1.0)
