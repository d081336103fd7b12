"""Assists check a pilot's actions with what a real drone can sense, and never with ground truth."""
