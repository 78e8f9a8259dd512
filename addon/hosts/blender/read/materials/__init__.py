"""What materials do to light, read from their node trees or left to Cycles."""
