"""The embedded world: maps, props, physics and rendering. It knows nothing of flights."""
