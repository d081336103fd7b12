"""DroneCATS flights: a world, a pilot and a log joined into jobs, and their scores."""
