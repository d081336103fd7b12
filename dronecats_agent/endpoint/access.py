"""The options that name a model and limit what it may cost, for the commands with one model."""

from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, model_validator

from ..core.record import Record
from .ledger import Ledger

if TYPE_CHECKING:
    from .client import Endpoint

Dollars = Annotated[float, Field(ge=0)]


class Access(Record):
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    endpoint: str | None = None
    timeout_s: Annotated[float, Field(gt=0)] = 600.0  # as in both papers
    max_calls: Annotated[int, Field(ge=0)] | None = None
    max_cost_usd: Dollars | None = None
    prices: tuple[Dollars, Dollars] | None = None

    @model_validator(mode="after")
    def _has_a_model(self) -> Self:
        """Otherwise a forgotten --model would run a baseline, which could pass for the model."""
        if not self.model and (self.base_url or self.api_key_env or self.endpoint):
            raise ValueError("--base-url, --api-key-env and --endpoint need --model")
        return self

    def connect(self) -> "Endpoint":
        from .connect import connect  # the SDK is slow to import

        server = str(self.model), self.base_url, self.api_key_env, self.endpoint
        return connect(
            *server, self.timeout_s, Ledger(self.max_calls, self.max_cost_usd), self.prices
        )
