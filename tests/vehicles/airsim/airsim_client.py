"""The client that the AirSim tests fly with."""

from dronecats_agent.core.camera import PAPER_CAMERA
from dronecats_agent.vehicles.config import SimulatorConfig
from dronecats_agent.vehicles.connect import make_vehicle


def client_for(url, camera=PAPER_CAMERA):
    return make_vehicle(SimulatorConfig(sim=url), camera)
