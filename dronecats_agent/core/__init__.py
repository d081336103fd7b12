"""The geometry, actions, controller, records and verifier. This package does no I/O."""
