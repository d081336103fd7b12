"""Refusing options that would otherwise be dropped without a word."""

from collections import Counter
from typing import Any

from typer.core import TyperGroup

from ..core.errors import InputError


class StrictGroup(TyperGroup):
    """The parser keeps only the last value of an option. This group refuses a second one."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Find the subcommand, and check its options before they are read."""
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            _check(command, ctx, rest)
        return name, command, rest


def _check(command: Any, parent: Any, args: list[str]) -> None:
    # A resilient parser leaves every other mistake to the real one, which explains it better.
    context = command.context_class(command, parent=parent, resilient_parsing=True)
    _, rest, parameters = command.make_parser(context).parse_args(list(args))
    options = [each for each in parameters if each.param_type_name == "option"]
    for option, count in Counter(options).items():
        only_switches_on = option.is_flag and not option.secondary_opts
        if count > 1 and not (option.multiple or only_switches_on):
            names = " or ".join([*option.opts, *option.secondary_opts])
            raise InputError(f"{names} is given {count} times, but takes one value")
    if (
        isinstance(command, TyperGroup)
        and rest
        and (inner := command.get_command(context, rest[0]))
    ):
        if options:
            raise InputError(f"put {options[0].opts[0]} after `{rest[0]}`, or it would be ignored")
        _check(inner, context, rest[1:])
