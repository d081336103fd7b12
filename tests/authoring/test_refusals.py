"""Episodes whose score would mean nothing are refused by name, and their files still open."""

import random
import unicodedata

import numpy as np
import pytest
from helpers import dronecats, episode, tracking, write

from dronecats_agent import Episode, InputError, fly, load_episodes
from dronecats_agent.authoring.refusals import refusals
from dronecats_agent.runs.plan import Planned
from dronecats_agent.world.assets.surfaces import Look, missing_letters, surface

HANGUL = "출구"
HANGUL_IN_PARTS = unicodedata.normalize("NFD", HANGUL)


def reason(spec, embedded=True):
    return refusals([Episode(**spec)], embedded=embedded).get(spec["id"])


def cube_at(z, x=12, **more):
    return {"asset": "Cube", "position": [x, 0, z], "colour": "red", **more}


def start_at(z):
    return [{"position": [0, 0, z]}]


def sinking(*waypoints):
    return tracking(target=cube_at(-1.5, motion={"waypoints": waypoints, "speed_mps": 1}))


def signs(target_text, decoy_text):
    def sign(y, text):
        return {"asset": "sign", "position": [12, y, 0], "yaw_deg": 180, "text": text}

    instruction = f"'{target_text}'라고 쓰인 표지판으로 가세요."
    return episode(
        id="exit",
        instruction=instruction,
        target=sign(4, target_text),
        props=[sign(-4, decoy_text)],
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("area-10m²", "it has ² (U+00B2)"),
        ("½-way", "it has ½ (U+00BD)"),
        ("가" * 90, "270 bytes"),
        ("가" * 81, "243 bytes"),
        ("CON", "Windows keeps the name CON"),
        ("nul.1", "Windows keeps the name NUL"),
        ("Com7", "Windows keeps the name COM7"),
    ],
    ids=range(7),
)
def test_fly_refuses_by_name_an_id_that_cannot_be_a_folder(tmp_path, name, cause):
    with pytest.raises(InputError) as refusal:
        fly(write(tmp_path, episode(id=name)), out=tmp_path / "run")
    assert name in str(refusal.value) and cause in str(refusal.value)
    assert not (tmp_path / "run").exists()


def test_the_longest_id_flies_with_repeats_and_has_room_to_be_set_aside(tmp_path):
    file = write(tmp_path, episode(id="가" * 80), episode(id="console"))
    assert fly(file, repeats=2, out=tmp_path / "run").success_rate == 1
    (tmp_path / ("가" * 80 + "@10000.99999")).mkdir()


def test_ids_that_differ_only_by_unicode_form_are_refused(tmp_path):
    file = write(tmp_path, episode(id=HANGUL), episode(id=HANGUL_IN_PARTS), episode())
    out = dronecats("episodes", "check", file, status=1).stdout
    assert out.count("would share one folder") == 2 and "cube: ok" in out


def test_every_id_that_is_not_refused_fits_a_run(tmp_path):
    rng = random.Random(1)
    letters = [chr(code) for code in range(0x30, 0x20000) if chr(code).isalnum()]
    numerals = [letter for letter in letters if not letter.isalpha()]
    accepted = 0
    for _ in range(500):
        name = "".join(rng.choices(letters, k=rng.randrange(99))) + rng.choice(numerals)
        if reason(episode(id=name)) is None:
            accepted += 1
            (tmp_path / f"{Planned(id=f'{name}@10000', task='').id}.999").mkdir(exist_ok=True)
    assert 100 < accepted < 400


@pytest.mark.parametrize(
    ("spec", "embedded", "airsim"),
    [
        (episode(target=cube_at(1.5)), "the whole target", "the whole target"),
        (episode(target=cube_at(0.5)), "the whole target", None),  # its top is level with it
        (episode(target=cube_at(0.4)), None, None),
        (episode(target=cube_at(1.5, scale=[1, 1, 4])), None, None),
        (episode(target={"asset": "car", "position": [12, 0, 1.5]}), "the whole target", None),
        # The ground of blocks is at z = 1.02.
        (episode(map="blocks", starts=start_at(1.02), target=cube_at(1.4)), None, None),
        (episode(map="blocks", starts=start_at(1.02), target=cube_at(2.5)), "z = -0.48", "1.02"),
        # The top of the cube passes the ground after 2/3 of this leg, and z = 0.5 after 5/6.
        (sinking([12, 10, 1.5]), "at 7 s of its path", "at 8.5 s of its path"),
        (sinking([12, 70, -1.5], [12, 80, 1.5]), None, None),  # after the cap of 60 s
        (episode(target=cube_at(-0.5), anchors=[[12, 0, 0.6]]), "an anchor", "an anchor"),
        (episode(starts=start_at(2)), "the start of Drone1", None),
        # On AirSim only the starts say where the ground is, and it may slope away.
        (episode(starts=start_at(4), target=cube_at(3.5)), "the whole target", None),
        (episode(map="unreal:hills", target=cube_at(1.5)), None, "as far as the starts show"),
        (episode(map="unreal:hills", target=cube_at(0.9)), None, None),
        (episode(map="unreal:hills", target=cube_at(1.5, x=100)), None, None),
        (episode(map="unreal:hills", target={"actor": "Well", "position": [9, 0, 3]}), None, None),
    ],
)
def test_what_is_under_the_ground(spec, embedded, airsim):
    for expected, why in ((embedded, reason(spec)), (airsim, reason(spec, embedded=False))):
        assert (expected in why and "z points down" in why) if expected else why is None


@pytest.mark.parametrize(
    ("anchor", "yaw_deg", "cause"),
    [
        ([22.31, 0, -0.5], 0, None),
        ([23.2, 0, -0.5], 0, None),
        ([20, 2.31, -0.5], 90, None),
        ([22.31, 0, -0.5], 90, "is 1.2 m from the target"),  # the car was turned without it
        ([34.3, 0, -0.5], 0, "is 12.0 m from the target"),
    ],
)
def test_an_anchor_must_be_on_its_target(anchor, yaw_deg, cause):
    car = {"asset": "car", "position": [20, 0, 0], "yaw_deg": yaw_deg}
    why = reason(episode(target=car, anchors=[anchor]))
    assert cause in why if cause else why is None


def test_korean_signs_are_drawn_or_their_missing_letters_are_named():
    pictures = [surface(Look("white", text, 0.55, (2, 1))) for text in ("출구", "입구", "??")]
    why = reason(signs("출구", "입구"))
    if np.array_equal(pictures[0], pictures[2]):
        assert "the font has no 출 (U+CD9C), 구 (U+AD6C), 입 (U+C785)" in why
    else:  # OpenCV 5.0 has a second font, with Hangul
        assert why is None and not np.array_equal(pictures[0], pictures[1])


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        ("WHO? 10 m²\r\nStraße Выход", ""),
        ("Cafe\u0301", ""),
        ("GATE\t1", "\t"),
        ("A\0B", "\0"),
        ("ทางออก 🚁", "ทางอก🚁"),
    ],
)
def test_missing_letters(text, missing):
    assert missing_letters(text) == list(missing)


def test_fly_on_every_simulator_and_check_refuse_the_same_episodes(fast_airsim, tmp_path):
    file = write(
        tmp_path,
        episode(id="area-10m²"),
        episode(id="buried", target=cube_at(1.5)),
        episode(id="astray", anchors=[[12, 12, -1.5]]),
        signs("ทาง", "ออก"),
    )
    causes = ("U+00B2", "z points down", "11.5 m from the target", "ท (U+0E17)", "อ (U+0E2D)")
    assert len(load_episodes(file)) == 4
    for sim in ("embedded", f"airsim://127.0.0.1:{fast_airsim}"):
        said = dronecats("fly", file, "--sim", sim, "--out", tmp_path / "run", status=2).stderr
        assert [cause for cause in causes if cause not in said] == []
    said = dronecats("episodes", "check", file, status=1).stdout
    assert [cause for cause in causes if cause not in said] == [] and "0 of 4" in said
    assert not (tmp_path / "run").exists()


def test_check_names_a_buried_decoy(tmp_path):
    decoy = {"asset": "Sphere", "position": [12, 9, 1.5]}
    said = dronecats("episodes", "check", write(tmp_path, episode(props=[decoy])), status=1).stdout
    assert "the whole Sphere (prop 1) is under the ground" in said


def test_no_shipped_episode_is_refused():
    episodes = load_episodes("benchmark", "sum", "portable")
    assert refusals(episodes, embedded=True) == refusals(episodes, embedded=False) == {}
