"""Flying in AirSim 1.8.1 over its RPC."""
