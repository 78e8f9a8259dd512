"""Has Cycles evaluate the nodes that the interpreter cannot read.

A second process does that, on a copy of the nodes. So the artist's file, selection, Render Result
and undo history cannot change, and neither the scene's engine nor the Cycles add-on matters.
"""
