"""Where a drone has room to fly, and the way from one place to another."""
