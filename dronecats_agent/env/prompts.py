"""The prompt templates: ours, with any of the user's in their place."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from .. import shipped
from ..core.actions import Finished, Go, Rotate, Think, Unusable, reply_key
from ..core.convention import Convention
from ..core.errors import InputError
from ..core.history import PastAction
from ..core.log import Prompt
from ..core.observation import Rules
from ..core.orders import Order
from ..files import reading
from .config import EnvConfig

_PAPER_RULES = Rules()
_SAMPLE_HISTORY = [
    PastAction(action, "done", 10.0, 1.0, blocked=True, notes=("A note.",))
    for action in (
        Go(point=(500, 500), depth_m=9),
        Rotate(angle_deg=90, clamped_from_deg=120),
        Think(),
        Finished(),
        Unusable(reason="no action was found"),
    )
]


class Templates:
    """A folder of our templates, with those of the user's folder in their place."""

    def __init__(self, ours: Path, folder: Path | None = None) -> None:
        files = {path.name: path for path in sorted(ours.glob("*.txt"))}
        if folder is not None:
            files |= _overrides(folder, list(files))
        self.sources = {}
        for name, path in files.items():
            with reading(path):
                self.sources[name] = path.read_text("utf-8-sig")
        for name, path in files.items() if folder is not None else ():  # ours compile on first use
            try:
                _environment(*self.sources.items()).get_template(name)
            except jinja2.TemplateSyntaxError as error:
                raise InputError(f"{path}, line {error.lineno}: {error.message}") from None

    def fill(self, name: str, values: Mapping[str, object]) -> str:
        """Return a template's text with these values filled in."""
        try:
            return _environment(*self.sources.items()).get_template(name).render(values).strip()
        except Exception as error:  # a template can do anything that an expression can
            raise InputError(f"the prompt {name} cannot be filled in: {error}") from None


class Prompts(Templates):
    """The templates of a flight's pilots and commander."""

    def __init__(self, config: EnvConfig) -> None:
        super().__init__(shipped.PROMPTS, config.prompts)
        self._config = config
        if config.prompts is not None:
            self._try_out()

    def _try_out(self) -> None:
        """Fill in each template once, so that a mistake shows now and not in a paid run."""
        for histories in ([_SAMPLE_HISTORY[:0]], [_SAMPLE_HISTORY], [_SAMPLE_HISTORY] * 4):
            for reasoning in (None, "native", "written"):
                self.render("Fly.", histories, Convention(), reasoning)
        for rules in (Rules(1, contact_fails=True, goals=3), Rules(2)):
            self.render("Fly.", [_SAMPLE_HISTORY], Convention(), None, rules=rules)
        for order in (None, Order("Wait.")):
            self.render("Fly.", [_SAMPLE_HISTORY] * 4, Convention(), None, [order] * 4, "A note.")

    def render(
        self,
        instruction: str,
        histories: Sequence[Sequence[PastAction]],
        convention: Convention,
        reasoning: str | None,
        orders: Sequence[Order | None] | None = None,
        notes: str | None = None,
        rules: Rules = _PAPER_RULES,
    ) -> Prompt:
        """Return a pilot's prompt, or a commander's if `orders` are given."""

        def point(x: float, y: float) -> str:
            written = (round(value, convention.decimals) for value in convention.write((x, y)))
            return "[{:g}, {:g}]".format(*written)

        values = {
            "instruction": instruction,
            "drones": {reply_key(index): history for index, history in enumerate(histories)},
            "order": "[{}, {}]".format(*convention.order),
            "pixels": convention.units == "pixels",
            "scale": convention.span[0],
            "point": point,
            "reasoning": reasoning,
            "rules": rules,
            "assists": self._config.assist,
            "camera": self._config.camera,
            "can_think": not self._config.no_think,
            "history_length": self._config.history,
            "past_frames": self._config.past_frames,
        }
        names = ("fleet.txt" if len(histories) > 1 else "solo.txt", "turn.txt")
        if orders is not None:
            names = ("commander.txt", "commander_turn.txt")
            values |= {"orders": {reply_key(n): o for n, o in enumerate(orders)}, "notes": notes}
        system, user = (self.fill(name, values) for name in names)
        # These are added here, so that the user's older templates cannot leave them out.
        if self._config.assist:
            user = f"{self.fill('assists.txt', values)}\n\n{user}"
        if rules.go_beyond_the_paper:
            user = f"{self.fill('rules.txt', values)}\n\n{user}"
        return Prompt(system=system, user=user)


@lru_cache(maxsize=8)
def _environment(*sources: tuple[str, str]) -> jinja2.Environment:
    return SandboxedEnvironment(
        loader=jinja2.DictLoader(dict(sources)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def _overrides(folder: Path, names: list[str]) -> dict[str, Path]:
    with reading(folder):
        found = {p.name.lower(): p for p in folder.iterdir() if p.suffix.lower() == ".txt"}
    strangers = sorted(found.keys() - names)
    if strangers or not found:
        cause = f"{strangers[0]} is not a prompt" if strangers else "it holds no prompt"
        raise InputError(f"{folder}: {cause}; the prompts are {', '.join(names)}")
    return found
