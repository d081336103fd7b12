"""The help of a command that has many options, grouped by what they are for."""

from typing import Any

from typer.core import TyperCommand

_GROUPS = {
    "What to fly": "episodes --only --repeats --seed --say --map",
    "Who flies": "--model --pilot --assist --crew",
    "The model's server": "--base-url --endpoint --api-key-env --timeout",
    "The run": "--out --label --no-frames --watch --parallel --threads --ray",
    "Cost": "--dry-run --max-calls --max-cost --prices",
    "What the pilot is shown": (
        "--camera --history --past-frames --no-think --points --prompts --sense --withhold"
    ),
    "The rules of a flight": "--declarations --clock --latency --full",
    "The commander of a crew": (
        "--commander-model --commander-base-url --commander-endpoint --commander-api-key-env"
    ),
    "Another simulator": "--sim --sim-timeout --textures --textures-as",
    "A real drone": "--vehicle --video --vehicle-file --yes",
}
_OTHER = "Other options"


class GroupedHelp(TyperCommand):
    """A command whose help has a section for each group. An option in no group comes last."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Write the sections."""
        left = {each.opts[0]: each.get_help_record(ctx) for each in self.get_params(ctx)}
        sections = {
            title: [left.pop(name) for name in names.split() if name in left]
            for title, names in _GROUPS.items()
        }
        sections[_OTHER] = list(left.values())
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)
