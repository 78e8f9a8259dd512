"""Decides what is baked and what casts. Nothing here changes the scene."""
