"""Reading `--vehicle` and `--video`. Anything unclear is refused, since it names an aircraft."""

import ipaddress
import re
import socket
from typing import NamedTuple
from urllib.parse import SplitResult, parse_qsl, urlsplit

from ...core.errors import InputError

TELLO_COMMAND_PORT, TELLO_STATE_PORT, TELLO_VIDEO_PORT = 8889, 8890, 11111

_FORMS = "tello://HOST[:PORT], mavlink://HOST:PORT or mavlink:///DEVICE?baud=N"
_MAVSDK_SCHEMES = {"udp": "udpout", "tcp": "tcpout", "listen": "udpin"}


class TelloAddress(NamedTuple):
    """Where a Tello takes its commands."""

    host: str
    port: int
    uses_free_ports: bool = False  # for its state and video, in place of the usual two


class MavlinkAddress(NamedTuple):
    """How an autopilot is reached."""

    connection: str  # as MAVSDK writes it
    system_id: int | None = None  # None: the only autopilot on this link


def parse_vehicle(url: str) -> TelloAddress | MavlinkAddress:
    """Read the value of `--vehicle`. Raise `InputError` unless it names one drone."""
    try:
        if re.search(r"\s|[@#]", url):
            raise ValueError(f"give {_FORMS}")
        parts = urlsplit(url)
        pairs = parse_qsl(parts.query.lower(), keep_blank_values=True)
        options = dict(pairs)
        if len(options) < len(pairs) or parts.scheme not in ("tello", "mavlink"):
            raise ValueError(f"give {_FORMS}")
        address = _tello(parts, options) if parts.scheme == "tello" else _mavlink(parts, options)
        if options:
            raise ValueError(f"{next(iter(options))!r} is not an option of such an address")
    except ValueError as error:
        raise InputError(f"--vehicle {url!r}: {error}") from None
    return address


def parse_video(source: str) -> str | int:
    """Read the value of `--video`: an RTSP address, or the number of a local camera.

    A file is refused, because its pictures do not show where the drone is.
    """
    if found := re.fullmatch(r"(?:/dev/video)?([0-9]{1,3})", source):
        return int(found[1])
    if found := re.fullmatch(r"(rtsps?)(://[^\s/]\S*)", source, re.IGNORECASE):
        return found[1].lower() + found[2]
    # The value is not repeated, since it may hold a password.
    raise InputError("--video takes rtsp://HOST:PORT/PATH, or a local camera's number, such as 0")


def _tello(parts: SplitResult, options: dict[str, str]) -> TelloAddress:
    ports = options.pop("ports", "usual")
    if ports not in ("usual", "free"):
        raise ValueError("ports takes usual or free")
    port = _port(parts, TELLO_COMMAND_PORT)
    return TelloAddress(_one_host(parts), port, uses_free_ports=ports == "free")


def _mavlink(parts: SplitResult, options: dict[str, str]) -> MavlinkAddress:
    system_id = _number(options, "system", 255)
    if not parts.netloc and parts.path.strip("/"):
        if (baud := _number(options, "baud", 10_000_000)) is None:
            raise ValueError("a serial device needs its speed, as in ?baud=57600")
        device = re.sub(r"^/(COM[0-9]+)$", r"\1", parts.path)
        return MavlinkAddress(f"serial://{device}:{baud}", system_id)
    if (scheme := _MAVSDK_SCHEMES.get(options.pop("via", "udp"))) is None:
        raise ValueError(f"via takes {', '.join(_MAVSDK_SCHEMES)}")
    if scheme == "udpin" and system_id is None:
        raise ValueError("any drone can send to a port that we listen on, so add &system=ID")
    port, host = _port(parts, None), _one_host(parts, may_be_any=scheme == "udpin")
    return MavlinkAddress(f"{scheme}://{host}:{port}", system_id)


def _one_host(parts: SplitResult, may_be_any: bool = False) -> str:
    """Return the host's IPv4 address. A name is looked up once, so that it cannot change later."""
    name = parts.hostname
    if not name or parts.path.strip("/"):
        raise ValueError(f"give {_FORMS}")
    # The system would read a mistyped `192.168.10` as 192.168.0.10, which is another machine.
    is_numeric = re.fullmatch(r"(0x[0-9a-f]+|[0-9]+|\.)+", name)
    try:
        host = ipaddress.IPv4Address(name if is_numeric else socket.gethostbyname(name))
    except OSError, ValueError:
        raise ValueError(f"{name} is not an IPv4 address, or a name that has one") from None
    if host.is_multicast or host.is_reserved or (host.is_unspecified and not may_be_any):
        raise ValueError(f"{host} is not the address of one drone")
    return str(host)


def _port(parts: SplitResult, default: int | None) -> int:
    port = default if parts.port is None else parts.port
    if not port:
        raise ValueError("give a port from 1 to 65535")
    return port


def _number(options: dict[str, str], name: str, most: int) -> int | None:
    if (text := options.pop(name, None)) is None:
        return None
    if not (text.isdecimal() and 1 <= int(text) <= most):
        raise ValueError(f"{name} takes a whole number from 1 to {most}")
    return int(text)
