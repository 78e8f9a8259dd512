"""PLY, as text and in both byte orders. A patch changes colours, and no other byte."""
