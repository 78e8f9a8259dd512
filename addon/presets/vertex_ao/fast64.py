# It reads "Col" by corner and applies sRGB, which suits the console's shading in gamma space.
# For the console's alpha, bake into the RGB of a second attribute, "Alpha".
import bpy

settings = bpy.context.scene.vertex_ao

settings.destination = "COLOR"
settings.attribute = "Col"
settings.channel = "RGB"
settings.domain = "CORNER"
settings.data_type = "BYTE_COLOR"
settings.encoding = "LINEAR"
settings.fill = (1.0, 1.0, 1.0, 1.0)
