"""Getting started, and opening the board."""

import click
from click.core import ParameterSource
from click.shell_completion import get_completion_class

from taskflow.cli import terminal
from taskflow.cli.project import current_project, folder_option, json_option, with_workspace
from taskflow.clients.adapters import CLIENTS, DEFAULT_CLIENT, load_client
from taskflow.clients.doctor.examine import examine
from taskflow.clients.install.init import Options, install, uninstall
from taskflow.host.progress import Progress
from taskflow.store.workspace import Workspace


@click.command()
@click.option(
    "--client",
    type=click.Choice(list(CLIENTS), case_sensitive=False),
    default=DEFAULT_CLIENT,
    help="Claude Code (the default) is set up; for the others, the entry is printed, unless you add --write.",
)
@click.option("--write", is_flag=True, help="Install all that the client can use, instead of printing its entry.")
@click.option("--check", metavar="COMMAND", help="Make this test command the check, trust it, and run it once.")
@click.option("--git", is_flag=True, help="Also register the merge driver for task files. Once in each clone.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--remove", is_flag=True, help="Take out what init added. Tasks stay.")
@click.option("--force", is_flag=True, help="Also replace, or remove, agent files and entries that you changed.")
@with_workspace
def init(workspace: Workspace, client: str, check: str | None, write: bool, remove: bool, **flags: bool) -> None:
    """Set up a project: server, hooks, sub-agents and /taskflow.

    It keeps what you wrote, and is safe to run again, such as after an upgrade.
    """
    if remove and check is not None:
        raise click.UsageError("--check can't be combined with --remove.")
    adapter = load_client(client)
    if write and not adapter.folder:
        choices = ", ".join(name for name in CLIENTS if load_client(name).folder)
        raise click.UsageError(f"--write can set up {choices}. Leave it out to print the entry for {client}.")
    is_by_hand = not (adapter.folder and (write or remove or client == DEFAULT_CLIENT))
    options = Options(
        adapter, is_by_hand, check=check, confirm=terminal.confirm, progress=Progress(terminal.report), **flags
    )
    report = (uninstall if remove else install)(workspace, options)
    if is_by_hand and adapter.folder:
        report.insert(0, "Add --write to install the server, the hooks and the sub-agents. By hand, without gates:")
    terminal.say("\n".join(report))


@click.command()
@json_option
@folder_option
def doctor(as_json: bool) -> None:
    """Show what is in force and why, and try the server and the trusted checks.

    It asks before it runs any command from a client's settings but this installation's server. It exits 1 on a problem.
    """
    progress = Progress() if as_json else Progress(terminal.report)
    findings = list(examine(current_project(), terminal.confirm, progress))
    if as_json:
        terminal.say_json(findings)
    for finding in () if as_json else findings:
        verdict = "FAIL" if finding.remedy else "skip" if finding.skipped else "ok"
        # Indented, so that a line break in quoted text can't pass for another finding.
        terminal.say(f"{verdict:5}{finding.subject:13}" + f"\n{'':18}".join(finding.fact.splitlines()))
        if finding.remedy:
            terminal.say(f"{'':18}{finding.remedy}")
    if any(finding.remedy for finding in findings):
        raise SystemExit(1)


@click.command()
def demo() -> None:
    """Take a bug through the workflow, in a temporary folder."""
    from taskflow.cli.demo import run_demo

    run_demo()


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and task ids.

    \b
    bash, zsh:  eval "$(taskflow completion bash)"
    fish:       taskflow completion fish | source
    """
    if script := get_completion_class(shell):
        click.echo(script(context.find_root().command, {}, "taskflow", "_TASKFLOW_COMPLETE").source())


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=3456, envvar="TASKFLOW_SSE_PORT", show_default=True)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="0.0.0.0 opens it to other devices, such as a phone."
)
@click.option(
    "--allow-host", metavar="NAME", multiple=True, help="Another name that it is reached by, such as a tunnel's."
)
@click.option("--no-open", is_flag=True, help="Don't open a browser.")
@with_workspace
def board(workspace: Workspace, port: int, host: str, allow_host: tuple[str, ...], no_open: bool) -> None:
    """Open the live board in a browser.

    If this project's board is already running, it opens that one. The printed link carries the board's token. Whoever
    has it can approve plans, so keep it from agents.
    """
    from taskflow.board import app, running

    address = running.Address(host=host, port=port, allowed_hosts=sorted(allow_host))
    source_of = click.get_current_context().get_parameter_source
    options = {"host": "host", "port": "port", "allowed_hosts": "allow_host"}
    given = {key: value for key, value in address.items() if source_of(options[key]) is not ParameterSource.DEFAULT}
    if not app.open_running(workspace, given, terminal.say, browse=not no_open):
        app.serve(workspace, address, terminal.say, browse=not no_open)
