"""`python -m vertex_ao`"""

import os
import sys

from .pipeline.command import main

if __name__ == "__main__":
    status = main(sys.argv[1:], "python -m vertex_ao")
    # Older bpy packages crash as they shut down after a glTF export, which would hide the status.
    if "bpy" in sys.modules and sys.modules["bpy"].app.version < (5, 0):
        os._exit(status)
    sys.exit(status)
