"""In this folder: `dronecats fly red_cubes.json --sim own_simulator:BallWorld --pilot colour`."""

import cv2
import numpy as np

from dronecats_agent import Frame, GroundTruth, Pose, Simulator, to_body, to_world


class BallWorld(Simulator):
    """One drone with no inertia, and a red ball. `Simulator` says what each method must do."""

    def __init__(self, camera):
        self.camera = camera

    def unsupported_reasons(self, episodes):
        hard = [e for e in episodes if len(e.starts) > 1 or e.target.motion or e.props]
        return {episode.id: "BallWorld has one drone and one still ball" for episode in hard}

    def reset(self, episode):
        self.drone, self.target = episode.starts[0].hover, episode.target.position
        self.now_s, self.setpoints, self.commanded_s = 0.0, [], 0.0

    def command(self, drone, setpoints):
        self.setpoints, self.commanded_s = setpoints, self.now_s

    def advance(self, t_s):
        begin_s = self.commanded_s
        for setpoint in self.setpoints:
            flown_s = max(0, min(t_s, begin_s + setpoint.duration_s) - max(self.now_s, begin_s))
            step_m = (setpoint.forward_mps * flown_s, 0, setpoint.down_mps * flown_s)
            yaw_deg = self.drone.yaw_deg + setpoint.yaw_rate_dps * flown_s
            self.drone = Pose(to_world(self.drone, step_m), yaw_deg)
            begin_s += setpoint.duration_s
        self.now_s = t_s

    def pose(self, drone):
        return self.drone

    def observe(self, drones):
        camera = self.camera
        bgr = np.full((camera.height_px, camera.width_px, 3), 200, np.uint8)
        if (ahead := to_body(camera.pose(self.drone), self.target))[0] > 0.5:
            centre = np.multiply(camera.project(ahead), camera.size_px) / 1000
            radius_px = round(0.5 * camera.focal_px / ahead[0])
            cv2.circle(bgr, centre.astype(int), radius_px, (25, 25, 205), cv2.FILLED)
        x, y, width, height = cv2.boundingRect(np.uint8(bgr[..., 0] == 25))
        self.box = camera.box_from_pixels((x, y, x + width, y + height)) if width else None
        return [Frame(bgr, self.drone)]

    def target_position(self):
        return self.target

    def ground_truth(self, drone):
        return GroundTruth.of(self.drone, self.target, self.box)
