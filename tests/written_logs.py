"""Logs written by hand, with the target at the origin, so that x is the distance."""

from helpers import FINISHED, episode

from dronecats_agent.core.episode import Episode
from dronecats_agent.core.log import Decision, Log, Tick
from dronecats_agent.core.verifier import judge

BOX = (400, 400, 600, 600)


def move(x, action=FINISHED, visible=True, z=0):
    capture = {"position": (x, 0, z), "yaw_deg": 0, "target": (0, 0, 0), "visible": visible}
    capture |= {"box": BOX if visible else None, "extent": ((-1, -1, -1), (1, 1, 1))}
    return {"frame": "f.jpg", "capture": capture, "action": action, "setpoints": []}


def decision(t, *moves, late_s=0):
    drones = {f"Drone{n}": each for n, each in enumerate(moves, 1)}
    return Decision(t=t, reply_t=t + late_s, reply="", latency_s=late_s, drones=drones)


def verdict(*decisions, track=(20,), contacts=(), full=True, spec=None, **judging):
    flown = Episode(**(spec or episode(cap_s=300)))
    ticks = [
        Tick(
            t=n / 2,
            target=(0, 0, 0),
            drones={
                name: {
                    "position": (x, 0, 0),
                    "yaw_deg": 0,
                    "contact": "x" if n in contacts else None,
                }
                for name in flown.drones
            },
        )
        for n, x in enumerate(track)
    ]
    return judge("id", Log(flown, ticks, list(decisions), full, []), **judging)
