"""How a drone moves, and what it collides with."""
