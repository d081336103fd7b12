"""What a pilot can fly: the embedded simulator, AirSim, or the user's own."""
