"""The native core as Python calls it."""
