"""Arguments and options that several commands share."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import click

workspace_argument = click.argument("workspace", metavar="DIR", type=click.Path(path_type=Path))
run_option = click.option("--run", metavar="RUN", help="The run to use. Default: the latest.")


class CommandWithSettings(click.Command):
    """A command with an option for each run setting, built only when the command is used."""

    @cached_property
    def _settings(self) -> list[click.Parameter]:
        from cisgraph.settings import Settings

        return [_option(name, schema) for name, schema in Settings.model_json_schema()["properties"].items()]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*self.params, *self._settings, *super().get_params(ctx)[len(self.params) :]]


def given_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that were given on the command line."""
    from cisgraph.settings import with_files_read

    given = {name: value for name, value in options.items() if value is not None and value != ()}
    for name, value in given.items():
        if isinstance(value, tuple):
            given[name] = [word.strip() for words in value for word in words.split(",") if word.strip()]
    return with_files_read(given)


def _option(name: str, schema: dict[str, Any]) -> click.Option:
    flag, text, default = "--" + name.replace("_", "-"), schema["description"], schema["default"]
    kind = schema.get("anyOf", [schema])[0]
    if kind["type"] == "boolean":
        text += f" Default: {'on' if default else 'off'}."
        return click.Option([f"{flag}/--no-{flag[2:]}"], default=None, help=text)
    if default is not None:
        text += f" Default: {default:.3g}." if isinstance(default, float) else f" Default: {default}."
    if kind["type"] == "array":
        return click.Option([flag], multiple=True, metavar="A,B,...", help=text)
    if "enum" in kind:
        return click.Option([flag], type=click.Choice(kind["enum"], case_sensitive=False), help=text)
    metavar = "FILE" if schema["file"] else {"integer": "N", "number": "X"}.get(kind["type"])
    return click.Option([flag], metavar=metavar, help=text)
