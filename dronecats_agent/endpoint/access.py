"""The options that every kind of run has: its model, what that may cost, and where it is stored."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, StringConstraints, ValidationError, model_validator

from ..core.errors import InputError, explain
from ..core.record import Record
from .ledger import Ledger

if TYPE_CHECKING:
    from .client import Endpoint

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Dollars = Annotated[float, Field(ge=0)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
_Commas = BeforeValidator(lambda value: value.split(",") if isinstance(value, str) else value)


class Server(NamedTuple):
    model: str
    base_url: str | None = None
    api_key_env: str | None = None
    endpoint: str | None = None


class Access(Record):
    model: Text | None = None
    base_url: Text | None = None
    api_key_env: Text | None = None
    endpoint: Text | None = None
    timeout_s: Seconds = 600.0  # as in the papers of `lapf` and `grid`
    prompts: Path | None = None
    max_calls: Annotated[int, Field(ge=0)] | None = None
    max_cost_usd: Dollars | None = None
    prices: Annotated[tuple[Dollars, Dollars] | None, _Commas] = None  # prompt, completion
    seed: int = 0
    parallel: Annotated[int, Field(ge=1, le=256)] | None = None
    out: Path | None = None
    label: Text | None = None

    @classmethod
    def checked(cls, given: dict[str, Any]) -> Self:
        try:
            return cls(**given)
        except ValidationError as error:
            raise InputError(explain(error)) from None

    @model_validator(mode="after")
    def _has_a_model(self) -> Self:
        self._refuse_without_model("")
        return self

    def _refuse_without_model(self, role: str) -> None:
        """Otherwise a forgotten --model would run a baseline, which could pass for the model."""
        for name in Server._fields[1:]:
            if getattr(self, role + name) and not getattr(self, f"{role}model"):
                raise ValueError(f"--{role}{name} needs --{role}model".replace("_", "-"))

    @property
    def server(self) -> Server | None:
        rest = self.base_url, self.api_key_env, self.endpoint
        return Server(self.model, *rest) if self.model else None

    def ledger(self) -> Ledger:
        return Ledger(self.max_calls, self.max_cost_usd)

    def connect(self, server: Server, ledger: Ledger, **overrides: Any) -> "Endpoint":
        """`overrides` replace fields of the server's profile."""
        from .connect import connect  # importing the SDK takes most of a second

        # The prices are those of --model, or of a commander's where that is the only one.
        if self.prices and server.model == (self.model or server.model):
            overrides["usd_per_million_tokens"] = self.prices
        return connect(*server, self.timeout_s, ledger, overrides)
