"""The live board."""

import click
from click.core import ParameterSource

from taskflow.cli import terminal
from taskflow.cli.project import with_workspace
from taskflow.store.workspace import Workspace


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
