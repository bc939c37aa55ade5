"""The `taskflow` command."""

from importlib import import_module
from typing import Any

import click

from taskflow.cli.project import folder_option
from taskflow.cli.terminal import Program
from taskflow.model.errors import EXPECTED, explain

# A command's module is imported only when it runs, which keeps hooks and short commands quick.
_SECTIONS = {
    "Look": {"board": "setup", "list": "read", "show": "read", "search": "read", "log": "history", "check": "read"},
    "Decide": dict.fromkeys(["approve", "reject", "confirm", "trust", "complete", "drop", "reopen"], "decide"),
    "Pull requests": dict.fromkeys(["summary", "verify"], "review"),
    "Track": dict.fromkeys(["add", "edit", "report"], "track") | dict.fromkeys(["inbox", "answer", "dismiss"], "inbox"),
    "Small work": {"queue": "queue"},
    "Plans from other tools": {"import": "importing"},
    "Undo and tidy": dict.fromkeys(["history", "diff", "restore", "archive", "unarchive"], "history"),
    "Set up": dict.fromkeys(["init", "doctor", "demo", "completion"], "setup"),
    "Called by other programs": dict.fromkeys(["hook", "statusline", "merge-driver"], "integrations"),
}
_MODULES = {name: module for section in _SECTIONS.values() for name, module in section.items()}


class _Commands(Program, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        members = vars(import_module(f"taskflow.cli.commands.{_MODULES[cmd_name]}")).values()
        return next(member for member in members if isinstance(member, click.Command) and member.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in _SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(heading):
                formatter.write_dl([(f"{c.name:12}", c.get_short_help_str(64)) for c in commands])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly, as `taskflow list | head` should.
        except EXPECTED as error:
            raise click.ClickException(explain(error)) from None


@click.group("taskflow", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@folder_option
@click.version_option(package_name="taskflow-mcp")
def main() -> None:
    """See and steer the tasks that coding agents keep in .tasks/."""


if __name__ == "__main__":
    main()
