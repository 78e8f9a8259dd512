# three.js, Babylon.js and PlayCanvas read linear colours. Bytes make a patched file smaller.
import bpy

settings = bpy.context.scene.vertex_ao

settings.destination = "COLOR"
settings.attribute = ""
settings.channel = "RGB"
settings.domain = "CORNER"
settings.data_type = "BYTE_COLOR"
settings.encoding = "LINEAR"
settings.fill = (1.0, 1.0, 1.0, 1.0)
