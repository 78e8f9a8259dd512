"""Reads and patches model files as bytes. Nothing in this package imports bpy."""


class FormatError(ValueError):
    """The file is damaged, or holds what cannot be read."""
