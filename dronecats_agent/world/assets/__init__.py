"""The shapes, textures and painted surfaces of props."""
