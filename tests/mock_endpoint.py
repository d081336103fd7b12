"""An OpenAI-compatible server on loopback that knows nothing but the HTTP request."""

import base64
import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import cv2
import numpy as np
from helpers import FINISHED, go, rotate


class Request(NamedTuple):
    number: int
    path: str
    headers: dict
    body: dict

    @property
    def parts(self):
        return self.body["messages"][-1]["content"]

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def text(self):
        return "\n".join(part["text"] for part in self.parts if part["type"] == "text")

    @property
    def jpegs(self):
        urls = [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]
        return [base64.b64decode(url.removeprefix("data:image/jpeg;base64,")) for url in urls]

    @property
    def images(self):
        return [
            cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) for jpeg in self.jpegs
        ]


class Raw(NamedTuple):
    status: int
    body: object
    headers: tuple = ()


def completion(content, finish_reason="stop", usage=(100, 7), **message):
    text = content if isinstance(content, str) else json.dumps(content)
    message = {"role": "assistant", "content": text, **message}
    choice = {"finish_reason": finish_reason, "message": message}
    counts = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return Raw(200, {"choices": [choice], "usage": counts})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with self.server.lock:
            request = Request(len(self.server.requests), self.path, headers, body)
            self.server.requests.append(request)
        reply = self.server.respond(request)
        with contextlib.suppress(OSError):
            if callable(reply):  # it writes to the socket itself
                self.close_connection = True
                return reply(self.wfile)
            status, content, extra = reply if isinstance(reply, Raw) else completion(reply)
            data = (content if isinstance(content, str) else json.dumps(content)).encode()
            self.send_response(status)
            for name, value in (("Content-Length", len(data)), *extra):
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)
        return None

    def log_message(self, *_):
        pass


class MockEndpoint(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.requests, self.lock = respond, [], threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.args = ("--model", "mock", "--base-url", self.url)
        self.options = {"model": "mock", "base_url": self.url}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A killed client breaks off in mid-request."""

    def stop(self):
        self.shutdown()
        self.server_close()


def steer_by_pixels(request):
    """Fly to the red thing, judging its distance as if it were a metre high."""

    def action(image):
        blue, green, red = cv2.split(image.astype(np.int16))
        rows, columns = np.nonzero((red > 90) & (red > 2 * green) & (red > 2 * blue))
        if len(rows) < 50:
            return rotate(60)
        height, width, _ = image.shape
        depth_m = width / 2 / (np.ptp(rows) + 1)
        if depth_m < 3.2:
            return FINISHED
        return go(columns.mean() * 1000 / width, rows.mean() * 1000 / height, depth_m)

    actions = [action(image) for image in request.images]
    return actions[0] if len(actions) == 1 else {f"drone_{n}": a for n, a in enumerate(actions, 1)}
