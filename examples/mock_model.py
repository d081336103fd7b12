"""A script behind an OpenAI-compatible endpoint, to try the commands when you have no model.

Run it with `python examples/mock_model.py [PORT]`. It flies to the colour that the instruction
names. As the model "careful" it declares when that looks large, and as "hasty" much too early.
"""

import base64
import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np

HUES = {"red": 0, "orange": 14, "yellow": 26, "cyan": 92, "blue": 113, "purple": 137}
HUES["magenta"] = 155


def action(image_url: str, text: str, model: str) -> dict:
    """Point at the largest patch of the colour, and take it to be 1.5 m across."""
    jpeg = np.frombuffer(base64.b64decode(image_url.partition(",")[2]), np.uint8)
    hsv = cv2.cvtColor(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), cv2.COLOR_BGR2HSV).astype(np.int16)
    hue = next((HUES[word] for word in re.findall(r"\w+", text) if word in HUES), 0)
    is_coloured = (abs((hsv[..., 0] - hue + 90) % 180 - 90) < 6) & (hsv[..., 1] > 160)
    _, _, patches, middles = cv2.connectedComponentsWithStats(is_coloured.astype(np.uint8))
    areas_px, (height_px, width_px) = [0, *patches[1:, cv2.CC_STAT_AREA]], is_coloured.shape
    if max(areas_px) < 20:
        return {"action": "rotate", "angle_deg": 60}
    x_px, y_px = middles[np.argmax(areas_px)]
    depth_m = round(1.5 * (width_px / 2) / max(areas_px) ** 0.5, 1)
    if depth_m < (8 if model == "hasty" else 3):
        return {"action": "finished"}
    point = [round(1000 * x_px / width_px), round(1000 * y_px / height_px)]
    return {"action": "go", "point": point, "depth_m": depth_m}


class Handler(BaseHTTPRequestHandler):
    """Answers a request for a chat completion."""

    def do_POST(self) -> None:
        """Reply with one action for each picture."""
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        parts = request["messages"][-1]["content"]
        urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
        actions = [action(url, parts[-1]["text"], request["model"]) for url in urls]
        reply = {f"drone_{n}": each for n, each in enumerate(actions, 1)}
        message = {"role": "assistant", "content": json.dumps(reply if urls[1:] else actions[0])}
        body = json.dumps({"choices": [{"finish_reason": "stop", "message": message}]}).encode()
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(body)


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8000), Handler)
print(f"The endpoint is http://127.0.0.1:{server.server_port}/v1", flush=True)
server.serve_forever()
