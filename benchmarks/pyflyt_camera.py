"""Write to a file how many frames PyFlyt's camera takes in a CPU second.

python benchmarks/pyflyt_camera.py WIDTH HEIGHT FILE

It imports nothing of ours, so it runs in any environment that has PyFlyt. The scene is PyFlyt's
default ground, drawn on the CPU, and no physics is in the time.
"""

import sys
import time
from pathlib import Path

import numpy as np
from PyFlyt.core import Aviary

FRAMES = 100

if __name__ == "__main__":
    width_px, height_px = map(int, sys.argv[1:3])
    options = {"use_camera": True, "camera_resolution": (height_px, width_px)}
    options |= {"camera_FOV_degrees": 90, "camera_angle_degrees": 0}
    aviary = Aviary(np.array([[0, 0, 1.5]]), np.zeros((1, 3)), "quadx", drone_options=options)
    camera = aviary.drones[0].camera
    if camera.capture_image()[0].shape[:2] != (height_px, width_px):
        raise SystemExit("PyFlyt's frame does not have the size that was asked for")
    began = time.process_time()
    for _ in range(FRAMES):
        camera.capture_image()
    Path(sys.argv[3]).write_text(str(FRAMES / (time.process_time() - began)), "utf-8")
