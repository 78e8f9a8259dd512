"""Writes results to attributes, copies and materials: all that changes the user's data."""
