"""The bakes that a file remembers: their records, what outdates them, and baking a part again."""
