"""The command line. Each public module here is one command, and imports what it needs when it runs."""

import os
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from cisgraph.errors import CisgraphError
from cisgraph.version import __version__


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = [module.name for module in pkgutil.iter_modules(__path__)]
        return [name.removesuffix("_") for name in modules if not name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}{'_' * (cmd_name == 'import')}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (CisgraphError, OSError) as error:
            # A reader such as head has had enough. Polars says so with a plain OSError.
            if isinstance(error, OSError) and "Broken pipe" in str(error):
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                ctx.exit(141)
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException("There is not enough memory for this.") from None
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="cisgraph")
def main() -> None:
    """Infer signed TF-gene networks and query them as a knowledge graph.

    Start with `cisgraph demo`.
    """
