"""Bake to Copy: baked objects of their own that stand in for the layout, which stays as it is."""
