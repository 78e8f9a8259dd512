"""Where scenes come from and colours go. Only the package `blender` imports bpy."""


class FormatError(ValueError):
    """The file is damaged, or holds what cannot be read."""
