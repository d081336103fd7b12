"""Reads actions from a pilot's text.

Any text or markup around the JSON is tolerated, but an unclear meaning is never guessed.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from .actions import MAX_ROTATE_DEG, Action, Finished, Go, Rotate, Think, Unusable, action_names
from .convention import Convention
from .geometry import POINT_SCALE, Point
from .orders import ParsedOrders
from .reasoning import split_reasoning

MAX_REPLY_CHARS = 500_000
MAX_ORDER_CHARS = 4000

_SPECIAL_TOKEN = re.compile(r"<\|\w+\|>")
# A tag that stands where JSON needs a value, as in `"point": <point>250 700</point>`.
_UNQUOTED_POINT_TAG = re.compile(r'("\s*:\s*)(<point\b[^<>]{0,200}(?:/>|>[^<>]{0,200}</point>))')
_POINT_TAG = re.compile(r"</?point>", re.IGNORECASE)
_AXIS_ATTRIBUTE = re.compile(r"""\b([xy])\s*=\s*["']?([-+.0-9]+)""", re.IGNORECASE)
_OBJECT_START = re.compile(r"\{\s*[\"']")
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}]', re.DOTALL)
_ANSWER_KEY = re.compile("action|waypoint|chosen_tool|moves", re.IGNORECASE)
_DRONE_KEY = re.compile(r"drone[ _-]?([0-9]{1,3})")
_DIRECTION_KEY = re.compile(r"(turn|rotate|rotation|yaw)?_?(direction|dir|side)?")
_DIRECTION_SIGNS = {
    **dict.fromkeys(("left", "ccw", "counterclockwise", "anticlockwise"), -1),
    **dict.fromkeys(("right", "cw", "clockwise"), 1),
}
_CONFLICT = object()  # stands for a key that was given twice with different values

Fields = dict[str, Any]


class _ParseError(Exception):
    """A reply has no clear meaning. The pilot is told this exception's message."""


def parse(text: str, drones: int, convention: Convention, can_think: bool = True) -> list[Action]:
    """Return one action for each of the pilot's drones, in order.

    This never raises. A drone whose action cannot be read gets `Unusable`.
    """
    try:
        objects = list(_json_objects(text))
    except _ParseError as error:
        return [Unusable(reason=str(error))] * drones
    if drones == 1:
        entries = [[o if "action" in o else o["1"] for o in objects if o.keys() & {"action", "1"}]]
    elif any("0" in o for o in objects):
        # Counting from 0 or from 1? A guess would hand each drone its neighbour's action.
        return [Unusable(reason="drones are numbered from drone_1")] * drones
    else:
        entries = [[o[str(n)] for o in objects if str(n) in o] for n in range(1, drones + 1)]
    return [_only_action(found, convention, can_think) for found in entries]


def parse_orders(text: str, drones: Sequence[str]) -> ParsedOrders:
    """Read the orders and the notes in a commander's reply. This never raises."""
    try:
        objects = [o for o in _json_objects(text) if any(key.isdecimal() for key in o)]
    except _ParseError as error:
        return ParsedOrders({}, unusable=str(error))
    if not objects or any(o != objects[0] or "0" in o for o in objects):
        return ParsedOrders({}, unusable="no single set of orders for drone_1 onwards was found")

    def text_at(key: str) -> str | None:
        value = objects[0].get(key)
        return storable(value.strip()[:MAX_ORDER_CHARS]) if isinstance(value, str) else None

    orders = {drone: order for n, drone in enumerate(drones, 1) if (order := text_at(str(n)))}
    # A drone that is left out, or is given null or no text, keeps its order on purpose.
    entries = (objects[0].get(str(n)) for n in range(1, len(drones) + 1))
    in_words = bool(orders) and all(entry is None or isinstance(entry, str) for entry in entries)
    return ParsedOrders(orders, text_at("notes"), None if in_words else "an order was not in words")


def answer_in(text: str, key: str, *also: str) -> Fields:
    """Return the JSON object of a reply that has `key`, with its keys in lower case.

    The result is empty if there is no such object, or if two such objects have different values for
    `key` or for a key in `also`.
    """
    try:
        found = [fields for fields in _json_objects(text) if key in fields]
    except _ParseError:
        return {}
    meanings = [[fields.get(name) for name in (key, *also)] for fields in found]
    return found[-1] if found and meanings.count(meanings[0]) == len(found) else {}


def prose_in(text: str) -> str:
    """Return the text that follows the reasoning, on one line."""
    return " ".join(storable(split_reasoning(text).answer or "").split())


def storable(text: str) -> str:
    """Replace any half of a surrogate pair, which JSON can carry but UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def _json_objects(text: str) -> Iterator[Fields]:
    """Yield every outermost JSON object that follows the reasoning."""
    if len(text) > MAX_REPLY_CHARS:
        raise _ParseError("the reply is too long")
    if (answer := split_reasoning(text).answer) is None:
        raise _ParseError("the reply ends inside its reasoning")
    text = _SPECIAL_TOKEN.sub("", answer)
    text = _UNQUOTED_POINT_TAG.sub(lambda found: found[1] + json.dumps(found[2]), text)
    end = 0
    while start := _OBJECT_START.search(text, end):
        end = _object_end(text, start.start())
        source = text[start.start() : end]
        try:
            yield _without_tool_call(_decoded(source))
        except ValueError, RecursionError:
            # A broken answer must not let an earlier draft or example stand in for it.
            if _ANSWER_KEY.search(source):
                raise _ParseError("the JSON is not valid") from None


def _decoded(source: str) -> Any:
    return json.loads(source, object_pairs_hook=_fields, strict=False)


def _without_tool_call(fields: Fields) -> Fields:
    """Replace a tool call by its arguments. A tool named after an action means that action."""
    if not ("name" in fields and "arguments" in fields):
        return fields
    arguments = fields["arguments"] or {}
    if isinstance(arguments, str):
        arguments = _decoded(arguments)
    if not isinstance(arguments, dict):
        return fields
    name = str(fields["name"]).strip().lower()
    return _fields([("action", name), *arguments.items()]) if name in action_names() else arguments


def _object_end(text: str, start: int) -> int:
    depth = 0
    for token in _STRING_OR_BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    raise _ParseError("the JSON is cut off")


def _fields(pairs: list[tuple[str, Any]]) -> Fields:
    """Build an object with its keys in lower case, and with any spelling of `drone_2` as `2`."""
    fields: Fields = {}
    for written, value in pairs:
        key = written.strip().lower()
        if drone := _DRONE_KEY.fullmatch(key):
            key = str(int(drone[1]))
        fields[key] = value if fields.get(key, value) == value else _CONFLICT
    return fields


def _only_action(entries: list[Any], convention: Convention, can_think: bool) -> Action:
    try:
        actions = {_action(entry, convention, can_think) for entry in entries}
    except _ParseError as error:
        return Unusable(reason=str(error))
    if len(actions) == 1:
        return actions.pop()
    return Unusable(reason="more than one action was given" if actions else "no action was found")


def _action(entry: Any, convention: Convention, can_think: bool) -> Action:
    kind = entry.get("action") if isinstance(entry, dict) else None
    match kind.strip().lower() if isinstance(kind, str) else None:
        case "go":
            point = convention.read(_written_point(entry, convention))
            if not all(0 <= value <= POINT_SCALE for value in point):
                raise _ParseError("the point is outside the image")
            depth_m = _number(_one_of(entry, "depth_m", "depth"), "depth_m")
            if depth_m <= 0:
                raise _ParseError("depth_m must be above 0")
            return Go(point=point, depth_m=depth_m)
        case "rotate":
            asked_deg = _signed_angle_deg(entry)
            angle_deg = max(-MAX_ROTATE_DEG, min(MAX_ROTATE_DEG, asked_deg))
            clamped_from_deg = None if angle_deg == asked_deg else asked_deg
            return Rotate(angle_deg=angle_deg, clamped_from_deg=clamped_from_deg)
        case "think" if can_think:
            return Think()
        case "finished":
            return Finished()
    *others, last = action_names(can_think)
    raise _ParseError(f"action must be one of {', '.join(others)} and {last}")


def _one_of(entry: Fields, *keys: str) -> Any:
    """Return the value of a field that has several spellings. They must not disagree."""
    values = [entry[key] for key in keys if entry.get(key) is not None]
    if any(value != values[0] for value in values):
        raise _ParseError(f"{keys[0]} is given twice")
    return values[0] if values else None


def _signed_angle_deg(entry: Fields) -> float:
    """Return the angle of a turn. Positive is right, unless the reply also names the side."""
    angle_deg = _number(entry.get("angle_deg"), "angle_deg")
    keys = [key for key in entry if _DIRECTION_KEY.fullmatch(key) and isinstance(entry[key], str)]
    if not (direction := _one_of(entry, *keys)) or not angle_deg:
        return angle_deg
    sign = _DIRECTION_SIGNS.get(re.sub(r"[\s_-]", "", str(direction).lower()))
    if sign is None or (sign > 0 and angle_deg < 0):
        raise _ParseError("the direction does not agree with angle_deg, whose sign gives the side")
    return math.copysign(angle_deg, sign)


def _written_point(entry: Fields, convention: Convention) -> Point:
    """Return the point's two numbers, in the convention's order."""
    value = _one_of(entry, "point", "point_2d")
    if value is None:
        value = entry  # it may have "x" and "y" itself
    if isinstance(value, list) and len(value) == 1:
        value = value[0]  # grounding models write a list of points
    if isinstance(value, str):
        value = _point_in_text(value)
    if isinstance(value, dict):  # the axes have names, so their order means nothing
        value = [value[axis] for axis in convention.order if axis in value]
    if not isinstance(value, list) or len(value) != 2:
        raise _ParseError("point must be two numbers")
    return (_number(value[0], "each half of point"), _number(value[1], "each half of point"))


def _point_in_text(text: str) -> Fields | list[str]:
    if named := _AXIS_ATTRIBUTE.findall(text):
        return _fields(named)
    return re.split(r"[\s,]+", _POINT_TAG.sub("", text).strip("[]() \n"))


def _number(value: Any, name: str) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except TypeError, ValueError, OverflowError:
        number = math.nan
    if not math.isfinite(number):
        raise _ParseError(f"{name} must be a number")
    return number
