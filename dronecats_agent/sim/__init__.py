"""The simulators that a flight can run on."""
