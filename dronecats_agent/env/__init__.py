"""The environment that a caller steps, one reply at a time."""
