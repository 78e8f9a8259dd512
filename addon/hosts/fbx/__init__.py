"""Binary FBX. A patch adds colour layers, and keeps the bytes of every other record."""
