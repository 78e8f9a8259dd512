"""The bakes that a file remembers, what outdates them, and how a part of one is baked again.

A stored bake is the set of objects that were baked together: its members. Each member keeps a
digest, which is a checksum of itself and of all within its reach. It is out of date when the scene
gives another digest. An Update then bakes a portion of the bake: the members that are out of date,
with their borders pinned to the values of the others.
"""
