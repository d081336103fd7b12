"""`dronecats episodes`."""

import contextlib
import itertools
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import InputError
from ..core.file_names import absolute_name, file_name, short_name
from ..vehicles.config import SimulatorConfig
from .config_options import Given, takes_options_of, with_verbose
from .options import Only, Sources, option, print_message, simulator_of

if TYPE_CHECKING:
    from ..authoring.generate import Wanted

app = typer.Typer(help="List, check, generate and edit episodes.", no_args_is_help=True)


@app.command("list")
def list_episodes(episodes: Sources = None, only: Only = None) -> None:
    """Print each episode's id, task, map and instruction."""
    from ..authoring.load import load_episodes
    from ..report.text import printable

    found = load_episodes(*(episodes or ()), only=only or ())
    width = max(len(episode.id) for episode in found)
    for e in found:
        instruction = " ".join(e.instruction.split())
        print(printable(f"{e.id:<{width}}  {e.task:<16}  {short_name(e.map):<11}  {instruction}"))


@app.command()
@with_verbose
@takes_options_of(SimulatorConfig)
def check(
    *,
    episodes: Sources = None,
    only: Only = None,
    options: Given,
) -> None:
    """Report what is wrong with episodes, and whether the oracle can solve them."""
    from ..authoring.ids import id_problems
    from ..authoring.load import load_episodes
    from ..authoring.pair_rules import lone_halves, pair_problems
    from ..flight.solvability import examine
    from ..report.text import printable

    found = load_episodes(*(episodes or ()), only=only or ())
    simulator, good = simulator_of(options), 0
    # Two ids that name one folder, and a wrong pair, show only when episodes are taken together.
    together = [*id_problems([episode.id for episode in found]), *pair_problems(found)]
    together += [] if only else lone_halves(found)
    for episode in found:
        problems = examine(episode, simulator).problems
        problems[:0] = [why for name, why in together if name == episode.id and why not in problems]
        good += not problems
        for line in problems or ["ok"]:
            print(printable(f"{episode.id}: {line}"), flush=True)
    print(f"{good} of {len(found)} episodes are valid")
    raise typer.Exit(0 if good == len(found) else 1)


@app.command()
@with_verbose
def generate(
    seed: Annotated[int, option("N", "The shipped suites are those of seed 0.")],
    suite: Annotated[str | None, option("NAME", "In the shape of this shipped suite.")] = None,
    task: Annotated[
        list[str] | None, option("NAME", "One of the five, sum, or a family of challenge.")
    ] = None,
    map_names: Annotated[
        list[str] | None,
        option("NAME", "Or a map's file. Default: residential and campus.", "--map"),
    ] = None,
    count: Annotated[
        int | None,
        option(
            "N",
            "For each task and map: 1 by default. For challenge, pairs: 10.",
            min=1,
            max=100_000,
        ),
    ] = None,
    out: Annotated[Path | None, option("FILE", "A new file. Default: stdout.")] = None,
) -> None:
    """Make fresh episodes, each checked and solved by the oracle."""
    from ..authoring.write import as_text
    from ..files import real_path, save
    from ..flight.generating import generate_valid

    if out and out.exists():
        raise InputError(f"{out} exists already")
    wanted = _requests(suite and suite.strip().lower(), _tidy(task), _tidy(map_names), count)
    made = generate_valid(
        seed, wanted, lambda done, request: print_message(f"[{done}/{len(wanted)}] {request.id}")
    )
    if out:
        # Generating takes minutes, in which something else may have been saved under that name.
        others = (out.with_stem(f"{out.stem}-{number}") for number in itertools.count(2))
        free = next(path for path in itertools.chain([out], others) if not path.exists())
        save(free, as_text(made, folder=real_path(free).parent))
        if free != out:
            print_message(f"{out} has been made in the meantime, so the episodes are in {free}")
    else:
        sys.stdout.write(as_text(made, folder=Path.cwd()))


def _tidy(names: list[str] | None) -> list[str]:
    """Put names in lower case, and make paths absolute. Drop any that is given twice."""
    stripped = (name.strip() for name in names or ())
    tidy = (
        absolute_name(name, Path.cwd()) if file_name(name) else name.lower() for name in stripped
    )
    return list(dict.fromkeys(tidy))


def _requests(
    suite: str | None, tasks: list[str], maps: list[str], count: int | None
) -> list[Wanted]:
    """Return what the options of `generate` ask for."""
    from ..authoring import generate as making
    from ..authoring.families import family_names
    from ..core.episode import PAPER_TASKS

    if suite == making.CHALLENGE and not maps:
        return making.wanted_pairs(tasks or family_names(), count or making.PAIRS_A_FAMILY)
    if suite and (tasks or maps or count):
        raise InputError(
            "--suite sets the maps itself, and only challenge takes --task and --count"
        )
    if suite:
        return making.suite(suite)
    if families := [name for name in tasks if name in family_names() and name not in PAPER_TASKS]:
        raise InputError(f"{families[0]} is a family, so add --suite challenge")
    usual = ["blocks"] if making.SUM in tasks else ["residential", "campus"]
    return making.wanted(maps or usual, tasks or PAPER_TASKS, count or 1)


@app.command()
@with_verbose
@takes_options_of(SimulatorConfig)
def edit(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="To open, or to make.")],
    options: Given,
    port: Annotated[int, option("N", "On 127.0.0.1; 0 picks one.", min=0, max=65535)] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
) -> None:
    """Create and change episodes on a top-down view in the browser."""
    import webbrowser

    from ..authoring.editor.server import editor_server
    from ..authoring.editor.session import EditorSession
    from ..files import reading, real_path
    from ..flight.solvability import examine

    session, folder = EditorSession(file, simulator_of(options), examine), real_path(file).parent
    with reading(folder):
        folder.mkdir(parents=True, exist_ok=True)
    # The page holds the paths of maps and models as they are written, which is from this folder.
    with contextlib.chdir(folder), editor_server(session, port) as server:
        print(f"Editing at {server.url} (Ctrl-C stops it)", flush=True)
        if browser:
            webbrowser.open(server.url)
        server.serve_forever()


@app.command()
def measure(
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help="OBJ or glTF files.")],
) -> None:
    """Print the size of models at scale 1, and where they lie from their origins."""
    from ..authoring.shapes import measured
    from ..report.text import printable

    for name in models:
        print(printable(measured(name)), flush=True)


@app.command()
def schema() -> None:
    """Print the JSON Schema of an episode file."""
    from ..authoring.load import EpisodeFile

    print(json.dumps(EpisodeFile.model_json_schema(), indent=2))
