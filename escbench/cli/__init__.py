"""The command line. Each public module here holds one command, named `command`."""

import errno
import importlib
import pkgutil
from typing import Any

import click

from escbench.collector import collect_less
from escbench.errors import UserError


class Commands(click.Group):
    """Imports only the command that is asked for, and shows users' mistakes without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = self._modules().get(cmd_name)
        return importlib.import_module(f"{__name__}.{module}").command if module else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            _refuse_repeats(command, click.Context(command, ctx, name), rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            cure = " Free some space (`escbench disk`) and repeat the command."
            raise click.ClickException(f"{error}.{cure * (error.errno == errno.ENOSPC)}") from None

    @staticmethod
    def _modules() -> dict[str, str]:
        names = (module.name for module in pkgutil.iter_modules(__path__))
        return {name.rstrip("_"): name for name in names if not name.startswith("_")}


def _refuse_repeats(command: click.Command, context: click.Context, arguments: list[str]) -> None:
    """Of a flag that takes one value, click would keep the last and say nothing."""
    _, rest, given = command.make_parser(context).parse_args(list(arguments))
    for option in given:
        takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
        if takes_one and given.count(option) > 1:
            example = f", as in {option.metavar}" if "," in (option.metavar or "") else ""
            raise click.UsageError(
                f"{option.opts[0]} is given twice. Give it once{example}.", context
            )
    if isinstance(command, click.Group) and rest and (inner := command.commands.get(rest[0])):
        _refuse_repeats(inner, click.Context(inner, context, rest[0]), rest[1:])


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="escbench")
def main() -> None:
    """Fair, fast benchmarks of environmental sound classifiers."""
    collect_less()
