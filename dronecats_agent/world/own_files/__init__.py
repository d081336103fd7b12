"""The user's own maps and models: reading their files, and turning them into triangles."""
