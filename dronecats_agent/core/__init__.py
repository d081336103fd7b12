"""Geometry, actions, controller, records, loop and verifier. No I/O."""
