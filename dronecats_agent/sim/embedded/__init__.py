"""A CPU simulator that installs from wheels alone."""
