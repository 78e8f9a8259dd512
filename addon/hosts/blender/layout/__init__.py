"""A layout and its baked copies: what the file records of them, and what the artist has changed."""
