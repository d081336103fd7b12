"""Run folders, scheduling and resume. Knows nothing of drones."""
