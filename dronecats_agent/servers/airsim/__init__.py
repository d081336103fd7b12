"""The embedded world, offered over AirSim's RPC."""
