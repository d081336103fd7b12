"""Drawing frames of a scene, and measuring its LiDAR returns."""
