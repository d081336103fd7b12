"""`dronecats episodes`."""

import itertools
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..vehicles.config import SimulatorConfig
from .config_options import Given, takes_options_of, with_verbose
from .options import Only, Sources, option, print_message, simulator_of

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
        print(printable(f"{e.id:<{width}}  {e.task:<16}  {e.map:<11}  {instruction}"))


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
    from ..flight.solvability import examine
    from ..report.text import printable

    found = load_episodes(*(episodes or ()), only=only or ())
    simulator, good = simulator_of(options), 0
    # Two ids that name one folder show only when the episodes are taken together.
    wrong_ids = dict(id_problems([episode.id for episode in found]))
    for episode in found:
        problems = examine(episode, simulator).problems
        if (why := wrong_ids.get(episode.id)) and why not in problems:
            problems.insert(0, why)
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
        list[str] | None, option("NAME", "One of the five, or sum. Default: all five.")
    ] = None,
    map_names: Annotated[
        list[str] | None, option("NAME", "Default: residential and campus.", "--map")
    ] = None,
    count: Annotated[
        int | None, option("N", "For each task and map. Default: 1.", min=1, max=100_000)
    ] = None,
    out: Annotated[Path | None, option("FILE", "A new file. Default: stdout.")] = None,
) -> None:
    """Make fresh episodes, each checked and solved by the oracle."""
    from ..authoring import generate as making
    from ..authoring.write import as_text
    from ..core.episode import PAPER_TASKS
    from ..core.errors import InputError
    from ..files import save
    from ..flight.solvability import is_valid
    from ..vehicles.embedded import EmbeddedSimulator

    if suite and (task or map_names or count):
        raise InputError("--suite sets the tasks, maps and count itself")
    if out and out.exists():
        raise InputError(f"{out} exists already")
    tasks = [*dict.fromkeys(name.strip().lower() for name in task or PAPER_TASKS)]
    usual = ["blocks"] if making.SUM in tasks else ["residential", "campus"]
    maps = [*dict.fromkeys(name.strip().lower() for name in map_names or usual)]
    wanted = (
        making.suite(suite.strip().lower()) if suite else making.wanted(maps, tasks, count or 1)
    )
    simulator, made = EmbeddedSimulator(), []
    for episode in making.generate(seed, wanted, lambda each: is_valid(each, simulator)):
        made.append(episode)
        print_message(f"[{len(made)}/{len(wanted)}] {episode.id}")
    if out:
        # Generating takes minutes, in which something else may have been saved under that name.
        others = (out.with_stem(f"{out.stem}-{number}") for number in itertools.count(2))
        free = next(path for path in itertools.chain([out], others) if not path.exists())
        save(free, as_text(made))
        if free != out:
            print_message(f"{out} has been made in the meantime, so the episodes are in {free}")
    else:
        sys.stdout.write(as_text(made))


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
    from ..flight.solvability import examine

    session = EditorSession(file, simulator_of(options), examine)
    with editor_server(session, port) as server:
        print(f"Editing at {server.url} (Ctrl-C stops it)", flush=True)
        if browser:
            webbrowser.open(server.url)
        server.serve_forever()


@app.command()
def schema() -> None:
    """Print the JSON Schema of an episode file."""
    from ..authoring.load import EpisodeFile

    print(json.dumps(EpisodeFile.model_json_schema(), indent=2))
