"""The embedded world, offered over the protocols of other simulators."""
