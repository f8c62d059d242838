"""How each kind of thing is cut into blocks, and read back."""
