"""Real drones: a Tello, or a multicopter with PX4 or ArduPilot. Start with `supervisor.py`."""
