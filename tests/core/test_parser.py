import json
import random
from itertools import product

import pytest
from helpers import FINISHED, go, rotate

from dronecats_agent.core.actions import Finished, Go, Rotate, Think, Unusable
from dronecats_agent.core.convention import Convention
from dronecats_agent.core.parser import parse

GO = '{"action":"go","point":[250,700],"depth_m":8}'


def one(text, **convention):
    (action,) = parse(text, 1, Convention(**convention))
    return action


@pytest.mark.parametrize(
    "text",
    [
        GO,
        f"I see the car {{on the left}}, so: {GO} Done.",
        f"```json\n{GO}\n```",
        f'<think>maybe {{"action":"finished"}}</think>{GO}',
        f'maybe {{"action":"finished"}}</THINK>\r\n{GO}',
        f"\n<|begin_of_box|>{GO}<|end_of_box|>",
        f"[{GO}]",
        f"{GO}\n<reason>The car is ahead.</reason>",
        f'<answer>{GO}</answer><reasoning>Not {{"action":"finished"}} yet.</reasoning> Done.',
        f'Here is my thought process: not {{"action":"finished"}}. Here is my response: {GO}',
        f"{GO} I repeat: {GO}",
        f'{{"seen": true}} {GO}',
        f'{{"drone_1": {GO}}}',
        '{"action":"go","point_2d":[250,700],"depth_m":8}',
        '{"action":"go","point":{"y":700,"x":250},"depth_m":8}',
        '{"action":"go","x":250,"y":700,"depth_m":8}',
        '{"action":"go","point":"<point>250 700</point>","depth_m":8}',
        '{"action":"go","point":<point>[250, 700]</point>,"depth_m":8}',
        '{"action":"go","point":<point x="250" y="700" alt="car">car</point>,"depth_m":8}',
        '<tool_call>{"name":"go","arguments":{"point":[250,700],"depth_m":8}}</tool_call>',
        json.dumps({"name": "act", "arguments": GO}),
        '{"Action":" GO ","POINT":["250","700"],"Depth_M":"8.0"}',
        '{"action":"go","point":"<|box_start|>(250,700)<|box_end|>","depth_m":8}',
        '{"action":"go","point":[250,700],"depth_m":8,"angle_deg":null,"why":"a } and a \\" "}',
    ],
)
def test_wrapping_is_forgiven(text):
    assert one(text) == Go(point=(250, 700), depth_m=8)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I cannot fly drones.",
        "finished",
        '{"point":[250,700],"depth_m":8}',
        '{"action":"land"}',
        '{"action":["finished"]}',
        '{"action":"go","action":"finished"}',
        f'{GO} or {{"action":"finished"}}',
        '<think>{"action":"finished"}',
        '{"draft":{"action":"finished"},"action":"go","poi',
        '{"action":"finished"} No, wait: {"action":"go","point":[1,2],}',
        '{"action":"rotate"}',
        '{"action":"rotate","direction":"right","angle_deg":-45}',
        '{"action":"rotate","direction":"up","angle_deg":45}',
        '{"action":"go","point":[1,2],"point_2d":[3,4],"depth_m":8}',
        '{"action":"go","point":[1,2],"depth_m":8,"depth":3}',
        '{"action":"go","point":{"x":250},"depth_m":8}',
        '{"name":"finished","arguments":{"action":"think"}}',
        '{"action":"rotate","angle_deg":NaN}',
        '{"action":"go","depth_m":8}',
        '{"action":"go","point":[250,700]}',
        *(json.dumps(go(x, y)) for x, y in ((1001, 5), (5, -1), (True, 5), ("left", 5))),
        *(json.dumps(go(depth_m=d)) for d in (0, -3, None, "far", True, float("inf"), 10**400)),
        '{"action":"go","point":[1,2,3,4],"depth_m":8}',
        pytest.param('{"action":' + "[" * 50_000 + "]" * 50_000 + "}", id="deep"),
        pytest.param('{"' * 200_000, id="unclosed"),
        pytest.param(" " * 600_000 + GO, id="long"),
    ],
)
def test_meaning_is_never_invented(text):
    assert isinstance(one(text), Unusable)


def test_a_rotation_is_clamped_and_says_so():
    assert one(json.dumps(rotate(-135))) == Rotate(angle_deg=-90, clamped_from_deg=-135)
    assert one(json.dumps(rotate(90))) == Rotate(angle_deg=90)


@pytest.mark.parametrize(
    ("direction", "written_deg", "angle_deg"),
    [("left", 45, -45), ("Left", -45, -45), ("counter-clockwise", 45, -45), ("right", 45, 45)],
)
def test_a_named_side_is_obeyed(direction, written_deg, angle_deg):
    for key in ("direction", "turn_direction", "rotation"):
        said = rotate(written_deg) | {key: direction}
        assert one(json.dumps(said)) == Rotate(angle_deg=angle_deg)


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<think>", "</think>"),
        ("<seed:think>", "</seed:think>"),
        ("<longcat_think>", "</longcat_think>"),
        ("<|thought_start|>", "<|thought_end|>"),
        ('<details type="reasoning" done="true">', "</details>"),
        ("[THINK]", "[/THINK]"),
        ("◁think▷", "◁/think▷"),
        ("<|channel>thought", "<channel|>"),
        ("<unused94>thought", "<unused95>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("<|START_THINKING|>", "<|END_THINKING|>"),
        ("<|begin_of_thought|>", "<|end_of_thought|>"),
        ("<|inner_prefix|>", "<|inner_suffix|>"),
        ("<|think|>", "<|end|><|begin|>assistant<|content|>"),
    ],
)
def test_reasoning_is_never_read_as_the_answer(opening, closing):
    draft = ' not {"action":"finished"} yet'
    assert isinstance(one(f"{opening}{draft}{closing}I need to get closer."), Unusable)
    assert isinstance(one(opening + draft), Unusable)
    for text in (opening + draft + closing + GO, draft + closing + GO):
        assert one(text) == Go(point=(250, 700), depth_m=8)


def test_any_convention_reads_back_what_it_writes():
    rng = random.Random(2)
    for order, units in product(
        ("xy", "yx"), ("thousandths", "pixels", "unit", "percent", "896x504")
    ):
        convention = Convention.named(f" {order.upper()}: {units}", (1280, 720))
        assert convention.name((1280, 720)) == f"{order}:{units}"
        point = (rng.uniform(0, 1000), rng.uniform(0, 1000))
        (action,) = parse(json.dumps(go(*convention.write(point))), 1, convention)
        assert action.point == pytest.approx(point)


def test_conventions():
    assert one('{"action":"go","point":{"x":250,"y":700},"depth_m":8}', order="yx").point == (
        250,
        700,
    )
    assert one(json.dumps(go(0.25, 0.5)), units="unit").point == (250, 500)
    assert one(GO, order="yx").point == (700, 250)
    assert one(json.dumps(go(160, 270)), units="pixels", size_px=(640, 360)).point == (250, 750)
    assert isinstance(one(json.dumps(go(100, 721)), units="pixels"), Unusable)


def test_one_bad_entry_idles_that_drone_only():
    reply = {"Drone 2": FINISHED, "drone_1": {"action": "think"}, "drone_3": go(depth_m=-1)}
    first, second, third, fourth = parse(json.dumps(reply), 4, Convention())
    assert (first, second) == (Think(), Finished())
    assert isinstance(third, Unusable) and isinstance(fourth, Unusable)


@pytest.mark.parametrize("reply", [FINISHED, {f"drone_{n}": FINISHED for n in range(4)}])
def test_a_fleet_reply_must_say_which_drone_it_means(reply):
    assert all(isinstance(a, Unusable) for a in parse(json.dumps(reply), 4, Convention()))


def test_no_text_raises_and_no_cut_reply_is_an_action():
    rng = random.Random(1)
    pieces = [*'{}[]":,\\ \n', '"action"', '"go"', '"point"', '"depth_m"', "5", "</think>", GO]
    for _ in range(3000):
        for action in parse("".join(rng.choices(pieces, k=rng.randint(1, 25))), 1, Convention()):
            assert isinstance(action, Unusable) or action == Go(point=(250, 700), depth_m=8)
    assert all(isinstance(one(GO[:cut]), Unusable) for cut in range(len(GO)))
