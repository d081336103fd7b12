"""The client that flies in AirSim, Colosseum or Cosys-AirSim over their RPC."""
