"""glTF 2.0, as text or as GLB: read as plain objects, and patched by appending to it."""
