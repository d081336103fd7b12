"""Reading and choosing episodes."""
