"""Making a command's options from the fields of a configuration."""

import functools
import inspect
import logging
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from ..core.config import CommaSeparated, Config

Command = Callable[..., None]
Given = dict[str, Any]  # the options that the user gave, by the names of their fields


def takes_options_of(
    config: type[Config], only: Collection[str] | None = None
) -> Callable[[Command], Command]:
    """Give a command a configuration's options, in place of its parameter `options`.

    That parameter then gets the values that the user gave. The configuration supplies the defaults.
    """
    names = [name for name in config.options() if only is None or name in only]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_options(**values: Any) -> None:
            taken = {name: values.pop(name) for name in names}
            given = {name: value for name, value in taken.items() if value not in (None, [], ())}
            command(options=given, **values)

        parameters = []
        for parameter in inspect.signature(command).parameters.values():
            if parameter.name == "options":
                parameters += [_parameter(config, name) for name in names]
            else:
                parameters.append(parameter)
        return _with_parameters(with_options, parameters)

    return decorate


def with_verbose(command: Command) -> Command:
    """Give a command the option `-v`."""

    @functools.wraps(command)
    def with_logging(verbose: bool, **values: Any) -> None:
        if verbose:
            _show_diagnostics()
        command(**values)

    option = typer.Option("--verbose", "-v", help="Print what is going on, for finding a fault.")
    verbose = inspect.Parameter(
        "verbose", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Annotated[bool, option]
    )
    return _with_parameters(
        with_logging, [*inspect.signature(command).parameters.values(), verbose]
    )


def _show_diagnostics() -> None:
    """Only our own messages are shown, since an HTTP library's may hold a key."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(name)s: %(message)s"))
    logger = logging.getLogger("dronecats_agent")
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)


def _with_parameters(command: Command, parameters: list[inspect.Parameter]) -> Command:
    """Set the signature that typer reads. It passes every value as a keyword."""
    keywords = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in parameters]
    command.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in keywords}
    return command


def _parameter(config: type[Config], name: str) -> inspect.Parameter:
    field, option = config.model_fields[name], config.options()[name]
    text = option.help
    if type(field.default) in (int, float, str):
        text += f" Default: {field.default}.".replace(".0.", ".")
    declared = typer.Option(config.flag_of(name), metavar=option.metavar or None, help=text)
    kind = _typed_as(field) | None
    annotation: Any = Annotated[kind, declared]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _typed_as(field: FieldInfo) -> Any:
    """Return the type that the command line reads. The configuration checks the rest."""
    if CommaSeparated in field.metadata:
        return str
    if get_origin(field.annotation) is tuple:
        return list[str]
    parts = list(_parts(field.annotation))
    return next((kind for kind in (bool, int, float, Path) if kind in parts), str)


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _parts(argument)
