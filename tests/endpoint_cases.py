"""Answers that were recorded from real servers, and the ways in which a transport fails."""

import json
import time

from helpers import DATA
from mock_endpoint import Raw

CASES = {
    case["name"]: case
    for case in map(json.loads, (DATA / "endpoint-cases.jsonl").read_text().splitlines())
}


def recorded(name):
    case = CASES[name]
    return case.get("content") or Raw(case["http_status"], case["body"])


def trickle(stream):
    stream.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n")
    for _ in range(100):
        stream.write(b" ")
        time.sleep(0.1)


TRANSPORT_FAULTS = {
    "dropped": lambda stream: None,
    "cut": lambda stream: stream.write(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"),
    "trickle": trickle,
    "html": Raw(200, "<html>Sign in</html>"),
    "huge": Raw(200, " " * (9 << 20)),
    "deep": Raw(200, "[" * 100_000),
    "nan": Raw(200, '{"choices": NaN}'),
    "no choices": Raw(200, {"choices": []}),
    "error as 200": Raw(200, {"error": {"message": "Upstream error"}}),
    "loading": Raw(503, {"error": {"message": "Loading model"}}),
}
