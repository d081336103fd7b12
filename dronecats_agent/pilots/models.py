"""The models that a run calls: their shared budget, and what `run.json` says about them."""

import threading
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ..endpoint.config import ModelConfig, Server
from ..endpoint.learned import Learned
from ..endpoint.ledger import Ledger
from ..endpoint.profile import Profile
from ..endpoint.request import Answer, Question
from ..files import reading
from ..runs.folder import RunFolder
from ..runs.plan import Plan
from ..runs.replies import Replies
from ..runs.workers import Pool

if TYPE_CHECKING:
    from ..endpoint.client import Endpoint

Role = Literal["model", "commander"]
_PREFIXES: dict[Role, str] = {"model": "", "commander": "commander_"}  # of settings and inputs


class Models:
    """Holds the endpoints that a run calls, and their shared budget.

    A baseline's run has no endpoints. Close this when the run is over.
    """

    def __init__(self, config: ModelConfig) -> None:
        self.endpoints: dict[Role, Endpoint] = {}
        self.settings: dict[str, Any] = {}
        self.inputs: dict[str, Any] = {}
        self._thinking_roles: set[Role] = set()
        self._config, self.ledger = config, config.ledger()

    def connect(
        self,
        role: Role,
        server: Server,
        prompts: Mapping[str, str],
        can_think: bool,
        **overrides: Any,
    ) -> Endpoint:
        """Create the endpoint for a role and record its settings, without making a call.

        `can_think` says whether any of its calls may have reasoning on.

        `overrides` replace fields of the server's profile.
        """
        if can_think:
            self._thinking_roles.add(role)
        endpoint = self.endpoints[role] = self._config.connect(server, self.ledger, **overrides)
        prefix = _PREFIXES[role]
        self.settings |= {prefix + name: value for name, value in endpoint.description.items()}
        self.inputs["prompts"] = {name: endpoint.redact(text) for name, text in prompts.items()}
        self.inputs[prefix + "profile"] = endpoint.profile.scoring_fields
        return endpoint

    def join_run(self, folder: RunFolder, plan: Plan, pool: Pool) -> None:
        """Share one budget among the run's workers, and link the endpoints to `run.json`.

        Each endpoint starts from what the run has learned about its model, and stores what it
        learns later.
        """
        self.ledger = pool.share(Ledger, self._config.max_calls, self._config.max_cost_usd)
        if not self.endpoints:
            return
        profiles = {role: endpoint.profile for role, endpoint in self.endpoints.items()}
        record = pool.share(_ModelRecord, folder.path.absolute(), profiles, self._thinking_roles)
        for role, endpoint in self.endpoints.items():
            learned = _learned(plan, role)
            record.add(role, learned)
            endpoint.ledger = self.ledger
            endpoint.join_run(learned, partial(_record_learned, record, role))

    def spent(self) -> tuple[int, float]:
        """Return the number of calls so far, and their cost in US dollars."""
        return self.ledger.spent()

    def close(self) -> None:
        """Close every endpoint."""
        for endpoint in self.endpoints.values():
            endpoint.close()


def asking_once(endpoint: Endpoint, replies: Replies) -> Callable[[Question], Answer]:
    """Wrap `endpoint.ask` for one job, so that no question is asked twice.

    The job first gets the stored answers of its earlier tries.
    """
    return lambda question: replies.next(
        "model", Answer, partial(endpoint.ask, question), endpoint.recall
    )


class _ModelRecord:
    """Keeps `run.json` true as calls show how each model really behaves."""

    def __init__(self, run: Path, profiles: dict[Role, Profile], thinking_roles: set[Role]) -> None:
        self._folder, self._profiles, self._lock = RunFolder(run), profiles, threading.Lock()
        self._thinking_roles = thinking_roles

    def add(self, role: Role, more: Learned) -> None:
        with self._lock:
            plan, profile, prefix = self._folder.plan(), self._profiles[role], _PREFIXES[role]
            model = str(plan.settings[prefix + "model"])
            before = _learned(plan, role)
            now, outdated = before.joined(more), before.notes(role, model, profile)
            settings: dict[str, Any] = {prefix + "always_reasons": now.always_reasons}
            if role in self._thinking_roles:
                settings["think"] = "native" if now.reasons_natively(profile) else "written"
            notes = [note for note in plan.notes if note not in outdated]
            update = {
                "settings": plan.settings | settings,
                "notes": (*notes, *now.notes(role, model, profile)),
                "learned": plan.learned
                | {role: now.model_dump(mode="json", exclude_defaults=True)},
            }
            self._folder.store(plan.model_copy(update=update))


def _record_learned(record: _ModelRecord, role: Role, learned: Learned) -> None:
    """Add to the record what was learned about a model.

    This is a function, since a method of a cluster's shared object cannot be sent to its nodes.
    """
    record.add(role, learned)


def _learned(plan: Plan, role: Role) -> Learned:
    with reading("run.json: learned"):
        return Learned.model_validate(plan.learned.get(role, {}))
