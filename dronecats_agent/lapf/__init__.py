"""LAPF: a waypoint agent with memory and an enforced hazard response (arXiv 2608.15175)."""
