"""The options that name a model, its server, and what its calls may cost."""

from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self, TypedDict

from pydantic import Field, model_validator

from ..core.config import CommaSeparated, Config, Option, PromptsFolder, Seconds, Text

if TYPE_CHECKING:
    from .client import Endpoint
    from .ledger import Ledger

Dollars = Annotated[float, Field(ge=0)]
Timeout = Annotated[
    Seconds,
    Option("SECONDS", "Deadline for each call to the model or pilot.", "--timeout", False),
]


class Server(NamedTuple):
    """A model, and what the user said about where it is."""

    model: str
    base_url: str | None = None
    api_key_env: str | None = None
    endpoint: str | None = None


class ModelOptions(TypedDict, total=False):
    """The keywords of `ModelConfig`, for editors and type checkers."""

    model: str | None
    base_url: str | None
    api_key_env: str | None
    endpoint: str | None
    timeout_s: float
    max_calls: int | None
    max_cost_usd: float | None
    prices: str | tuple[float, float] | None


class ModelConfig(Config):
    """Which model is called. A run stores the server as it was resolved, without its secrets."""

    model: Annotated[Text | None, Option("NAME", "The model to call.", is_setting=False)] = None
    base_url: Annotated[
        Text | None, Option("URL", "Its OpenAI-compatible server.", is_setting=False)
    ] = None
    api_key_env: Annotated[
        Text | None, Option("VAR", "The variable that holds its key.", is_setting=False)
    ] = None
    endpoint: Annotated[
        Text | None, Option("PROFILE", "A profile's name, or a TOML file.", is_setting=False)
    ] = None
    timeout_s: Timeout = 600.0  # as in the papers of `lapf` and `grid`
    prompts: PromptsFolder = None
    max_calls: Annotated[
        int | None, Field(ge=0), Option("N", "Stop after this many calls.", is_setting=False)
    ] = None
    max_cost_usd: Annotated[
        Dollars | None, Option("USD", "Stop before spending more.", "--max-cost", is_setting=False)
    ] = None
    prices: Annotated[
        tuple[Dollars, Dollars] | None,
        CommaSeparated,
        Option("IN,OUT", "USD for a million tokens of --model.", is_setting=False),
    ] = None

    @model_validator(mode="after")
    def _has_a_model(self) -> Self:
        self._refuse_without_model("")
        return self

    def _refuse_without_model(self, role: str) -> None:
        """Refuse a forgotten --model, which would run a baseline that could pass for the model."""
        for name in Server._fields[1:]:
            if getattr(self, role + name) and not getattr(self, f"{role}model"):
                raise ValueError(f"--{role}{name} needs --{role}model".replace("_", "-"))

    @property
    def server(self) -> Server | None:
        """The server of `--model`, if a model is named."""
        rest = self.base_url, self.api_key_env, self.endpoint
        return Server(self.model, *rest) if self.model else None

    def ledger(self) -> Ledger:
        """Return a new ledger with these limits."""
        from .ledger import Ledger

        return Ledger(self.max_calls, self.max_cost_usd)

    def connect(self, server: Server, ledger: Ledger, **overrides: Any) -> Endpoint:
        """Return a client, without making a call. `overrides` replace fields of the profile."""
        from .connect import connect  # importing the SDK takes most of a second

        # The prices are those of --model, or of a commander's where that is the only one.
        if self.prices and server.model == (self.model or server.model):
            overrides["usd_per_million_tokens"] = self.prices
        return connect(*server, self.timeout_s, ledger, overrides)
