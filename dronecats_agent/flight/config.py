"""The options of `dronecats fly`, which are also the keywords of `fly` in Python."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import model_validator

from ..core.config import Option, Text
from ..core.episode import MapName
from ..endpoint.config import ModelConfig, ModelOptions, Server, Timeout
from ..env.config import EnvConfig, EnvOptions
from ..runs.config import Only, Repeats, RunConfig, RunOptions

HUMAN = "human"  # the value of --pilot, and of the setting, when a person flies


class FlyOptions(RunOptions, EnvOptions, ModelOptions, total=False):
    """The keywords of `FlyConfig`, for editors and type checkers."""

    pilot: Any
    commander_model: str | None
    commander_base_url: str | None
    commander_api_key_env: str | None
    commander_endpoint: str | None
    only: str | Sequence[str]
    repeats: int
    no_frames: bool
    ray: str | None
    map: str | None


class FlyConfig(RunConfig, EnvConfig, ModelConfig):
    """Who flies, by which rules, and where the run is stored."""

    timeout_s: Timeout = 120.0
    pilot: Annotated[
        Any,  # in Python it may also be the function or the class itself
        Option(
            "NAME",
            "oracle, teacher, colour, salient, blind, random, stop, human or module:attr. "
            "With no model: oracle.",
            is_setting=False,
        ),
    ] = None
    commander_model: Annotated[
        Text | None, Option("NAME", "Default: the same as --model.", is_setting=False)
    ] = None
    commander_base_url: Annotated[
        Text | None, Option("URL", "Default: the same server.", is_setting=False)
    ] = None
    commander_api_key_env: Annotated[
        Text | None, Option("VAR", "Its key's variable.", is_setting=False)
    ] = None
    commander_endpoint: Annotated[
        Text | None, Option("PROFILE", "Its profile.", is_setting=False)
    ] = None
    only: Only = ()
    repeats: Repeats = 1
    no_frames: Annotated[
        bool, Option("", "Store no frames. `replay` draws embedded ones again.", is_setting=False)
    ] = False
    ray: Annotated[Text | None, Option("ADDRESS", "Fly on this Ray cluster.", is_setting=False)] = (
        None
    )
    map: Annotated[
        MapName | None, Option("NAME", "For --say. Default: residential.", is_setting=False)
    ] = None

    @property
    def own_pilot(self) -> bool:
        """Whether the pilot is the user's own code."""
        return ":" in self.pilot if isinstance(self.pilot, str) else self.pilot is not None

    @property
    def by_hand(self) -> bool:
        """Whether a person flies."""
        return _is_human(self.pilot)

    @property
    def baseline(self) -> str | None:
        """The name of the baseline that flies, if no model, person or user's code does."""
        if self.model or self.own_pilot or self.by_hand:
            return None
        name: str = "oracle" if self.pilot is None else self.pilot
        return name.strip().lower().replace("color", "colour")

    @property
    def takes_depth(self) -> bool:
        """Whether a depth image is taken with each frame. The teacher avoids obstacles by it."""
        return super().takes_depth or self.baseline == "teacher"

    @property
    def keeps_frames(self) -> bool:
        """Whether the frames are stored beside the log."""
        return not self.no_frames

    @property
    def calls_a_model(self) -> bool:
        """Whether a pilot or the commander is a model."""
        return bool(self.model or self.commander_model)

    @property
    def commander_server(self) -> Server | None:
        """The commander's server. It is the pilots' server and key, unless another is given."""
        if self.crew != "commander" or not self.commander_model:
            return self.server if self.crew == "commander" else None
        if self._commander_has_own_server:
            own = (self.commander_base_url, self.commander_api_key_env, self.commander_endpoint)
            return Server(self.commander_model, *own)
        endpoint = self.commander_endpoint or self.endpoint
        return Server(self.commander_model, self.base_url, self.api_key_env, endpoint)

    @property
    def _commander_has_own_server(self) -> bool:
        return bool(self.commander_base_url or (self.commander_endpoint and not self.base_url))

    @model_validator(mode="before")
    @classmethod
    def _flies_by_hand_one_at_a_time(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and _is_human(given.get("pilot"))):
            return given
        if given.get("parallel") not in (None, 1) or given.get("ray"):
            raise ValueError("a person flies one flight at a time: leave out --parallel and --ray")
        return given | {"parallel": 1}

    @model_validator(mode="after")
    def _has_a_consistent_crew(self) -> Self:
        if self.model and self.pilot is not None:
            raise ValueError("give --model or --pilot, not both")
        self._refuse_without_model("commander_")
        if self.commander_api_key_env and not self._commander_has_own_server:
            raise ValueError(
                "--commander-api-key-env needs the server that the key is for: "
                "give --commander-base-url"
            )
        if self.commander_model and self.crew != "commander":
            raise ValueError("--commander-model needs --crew commander")
        if self.ray and not self.embedded:
            raise ValueError("--ray flies the embedded simulator; for AirSim, repeat --sim")
        return self

    @model_validator(mode="after")
    def _has_no_ignored_option(self) -> Self:
        """Refuse a setting that the pilot would ignore, since a table would still show it."""
        if self.points and self.baseline:
            raise ValueError("--points needs --model, or a pilot of your own")
        if self.prompts and self.baseline and not self.calls_a_model:
            raise ValueError("--prompts needs --model, or a pilot of your own")
        if self.past_frames and self.baseline and not self.calls_a_model:
            raise ValueError("--past-frames needs --model, or a pilot of your own")
        if self.sense and not self.own_pilot:
            raise ValueError("--sense needs a pilot of your own: a model gets only the frames")
        if self.withhold and self.baseline in ("oracle", "teacher"):
            raise ValueError(
                f"the {self.baseline} is told where the target is, so --withhold needs --model "
                "or another --pilot"
            )
        return self


def _is_human(pilot: object) -> bool:
    return isinstance(pilot, str) and pilot.strip().lower() == HUMAN
