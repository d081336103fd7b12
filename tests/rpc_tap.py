"""Sits between a client and `dronecats serve`, to record requests or to misbehave as Unreal can."""

import contextlib
import socket
import socketserver
import threading

import umsgpack

SWALLOW, HANG_UP = object(), object()


class Tap(socketserver.ThreadingTCPServer):
    """`request(method, params)` may edit the params, or return SWALLOW or HANG_UP.
    `reply(method, result)` returns the result that the client gets."""

    daemon_threads = True

    def __init__(self, port, request=lambda *_: None, reply=lambda _, result: result):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.on_request, self.on_reply, self.calls = port, request, reply, []
        self.port = self.server_address[1]
        self.url = f"airsim://127.0.0.1:{self.port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def sent(self, method):
        return [params for name, params in self.calls if name == method]


class _Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        methods = {}
        with (
            socket.create_connection(("127.0.0.1", self.server.upstream)) as upstream,
            contextlib.suppress(OSError, umsgpack.UnpackException),
        ):
            upstream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self.answer, args=(upstream, methods), daemon=True).start()
            while True:
                message = _, number, method, params = umsgpack.unpack(self.rfile)
                methods[number] = method
                self.server.calls.append((method, params))
                verdict = self.server.on_request(method, params)
                if verdict is HANG_UP:
                    return
                if verdict is not SWALLOW:
                    upstream.sendall(umsgpack.packb(message))

    def answer(self, upstream, methods):
        with (
            contextlib.suppress(OSError, umsgpack.UnpackException),
            upstream.makefile("rb") as stream,
        ):
            while True:
                kind, number, error, result = umsgpack.unpack(stream)
                result = self.server.on_reply(methods[number], result)
                self.request.sendall(umsgpack.packb([kind, number, error, result]))
