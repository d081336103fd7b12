"""Holds the pilots that choose actions: a model, a baseline or the user's own code."""
