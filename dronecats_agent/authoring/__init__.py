"""Tools to load, check, generate and edit episodes."""
