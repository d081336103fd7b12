"""`python -m dronecats_agent` is the same as the command `dronecats`."""

from .cli.main import main

main()
