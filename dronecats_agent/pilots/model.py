"""A model behind an endpoint, as a pilot."""

import threading
from typing import TYPE_CHECKING, Any, Self

from ..core.camera import PAPER_CAMERA
from ..core.errors import InputError
from ..core.observation import COMMANDER, Observation, Reply
from ..endpoint.config import ModelConfig
from ..endpoint.profile import Profile, choose_profile
from ..env.prompter import Prompter, prompter_of

if TYPE_CHECKING:
    from ..endpoint.client import Endpoint


def ask_model(endpoint: Endpoint, observation: Observation) -> Reply:
    """Ask a model about an observation, in the words of the environment that made it."""
    question = prompter_of(observation).question(observation)
    return Reply(**dict(endpoint.ask(question, observation.stalled)))


def refuse_other_image_size(profile: Profile, size_px: tuple[int, int]) -> None:
    """Raise `InputError` if a profile asks for pictures of another size than these."""
    if profile.image_size not in (PAPER_CAMERA.size_px, size_px):
        raise InputError(
            "the profile's image_size is {}x{}, but the frames are {}x{}; make --camera that size, "
            "or take image_size out of the profile".format(*profile.image_size, *size_px)
        )


class ModelPilot:
    """The pilot that `fly --model` uses, for your own code to call or to wrap.

    It sends the environment's own prompts, and retries as `fly` does. Inside a run of `fly`, its
    calls count towards `max_calls` and `max_cost_usd`. Any number of threads may share one.
    """

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        api_key_env: str | None = None,
        endpoint: str | None = None,
        timeout_s: float = 120.0,
        prices: tuple[float, float] | None = None,
    ) -> None:
        """Take the options of `dronecats fly` that have these names. No call is made yet."""
        server = {"model": model, "base_url": base_url, "api_key_env": api_key_env}
        more = {"endpoint": endpoint, "timeout_s": timeout_s, "prices": prices}
        self._config = ModelConfig.checked(server | more)
        self._endpoints: dict[tuple[int, int], Endpoint] = {}  # by the size of the pictures
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """Describe it by its arguments and its profile. A run's fingerprint relies on this."""
        config = self._config
        profile = choose_profile(config.endpoint, config.base_url or "")[1]
        return _revived, (config.model_dump(exclude_defaults=True), profile.scoring_fields)

    def __call__(self, observation: Observation) -> Reply:
        """Do the same as `decide`."""
        return self.decide(observation)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def decide(self, observation: Observation) -> Reply:
        """Ask the model, and return its reply. Raise `Fault` if the server gives none."""
        prompter = prompter_of(observation)
        endpoint = self._endpoint_for(prompter.jpeg_size_px)
        if observation.seat != COMMANDER:
            _refuse_other_convention(endpoint.profile, prompter)
        if prompter.ledger is not None:
            if prompter.ledger.limits_cost() and endpoint.profile.prices is None:
                raise InputError("--max-cost needs prices: give ModelPilot prices=(IN, OUT)")
            endpoint.ledger = prompter.ledger
        return ask_model(endpoint, observation)

    def close(self) -> None:
        """Close the connections to the server. A later call opens new ones."""
        with self._lock:
            while self._endpoints:
                self._endpoints.popitem()[1].close()

    def _endpoint_for(self, size_px: tuple[int, int]) -> Endpoint:
        config = self._config
        assert config.server is not None
        with self._lock:
            if size_px not in self._endpoints:
                refuse_other_image_size(choose_profile(config.endpoint, "")[1], size_px)
                endpoint = config.connect(config.server, config.ledger(), image_size=size_px)
                self._endpoints[size_px] = endpoint
            return self._endpoints[size_px]


def _revived(arguments: dict[str, Any], profile_fields: dict[str, Any]) -> ModelPilot:
    return ModelPilot(**arguments)


def _refuse_other_convention(profile: Profile, prompter: Prompter) -> None:
    """Refuse to read a model in another convention than its own, since it would score zero."""
    if prompter.config.points is None and profile.convention != prompter.convention:
        name = profile.convention.name(prompter.jpeg_size_px)
        raise InputError(f'this model\'s profile has other points; give points="{name}" as well')
