"""Stand-ins for real drones: the embedded world, offered as a Tello or over MAVLink."""
