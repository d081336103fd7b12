"""What a probe of AirSim found, and the settings that mend it."""

import json

from ..core.errors import Fault
from ..sim.airsim.probe import Finding, needed_settings
from ..sim.airsim.simulator import AirSimSimulator
from .text import printable

_ADVICE = """
AirSim reads Documents/AirSim/settings.json when it starts. The file below is what we need.
On another machine, or from WSL 2, set LocalHostIp to an address of AirSim's machine that this one
can reach (anyone who can reach it controls the simulator), and give --textures and --textures-as.
"""


def print_probe(simulator: AirSimSimulator) -> bool:
    """Returns whether everything is as it should be."""
    findings = []
    try:
        for finding in simulator.examine():
            findings.append(finding)
    except Fault as fault:
        findings.append(Finding("connection", False, str(fault)))
    for subject, ok, detail in findings:
        print(printable(f"{'ok' if ok else 'FAIL':<5}{subject:<15}{detail}"))
    print(_ADVICE)
    print(json.dumps(needed_settings(simulator.address.port), indent=2))
    return all(finding.ok for finding in findings)
