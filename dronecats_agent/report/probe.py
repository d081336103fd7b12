"""Prints what a probe found."""

import json
from collections.abc import Iterable

from ..core.errors import Fault, Finding
from .text import printable

_ADVICE = """
AirSim reads Documents/AirSim/settings.json when it starts. The file below is what we need.
On another machine, or from WSL 2, set LocalHostIp to an address of AirSim's machine that this one
can reach (anyone who can reach it controls the simulator), and give --textures and --textures-as.
"""


def print_findings(findings: Iterable[Finding]) -> bool:
    """Print each finding as soon as it is known, and return whether all of them passed."""

    def show(finding: Finding) -> bool:
        subject, ok, detail = finding
        print(printable(f"{'ok' if ok else 'FAIL':<5}{subject:<15}{detail}"), flush=True)
        return ok

    try:
        return all([show(finding) for finding in findings])  # noqa: C419 (show them all)
    except Fault as fault:
        return show(Finding("connection", False, str(fault)))


def print_settings(settings: dict[str, object]) -> None:
    """Print the settings file that AirSim needs, with advice on how to use it."""
    print(_ADVICE)
    print(json.dumps(settings, indent=2))
