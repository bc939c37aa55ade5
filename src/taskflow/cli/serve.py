"""The `taskflow-mcp` command."""

import gc
import os
from pathlib import Path

import click
from click.core import ParameterSource

from taskflow.cli.terminal import Program
from taskflow.model.errors import TaskflowError, explain
from taskflow.registry import choose_toolsets, open_workspace
from taskflow.roles import ROLES
from taskflow.store.discovery import find_project


@click.command("taskflow-mcp", cls=Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("folder", metavar="[DIR]", required=False)
@click.option(
    "--toolsets", metavar="A,B", help="Toolsets to serve, or 'all'. Overrides TASKFLOW_TOOLSETS and the config."
)
@click.option("--role", type=click.Choice(list(ROLES)), help="Serve only this role's tools.")
@click.option("--focus", is_flag=True, help="List only the tools that matter now, beginning with start_task.")
@click.option("--http", "over_http", is_flag=True, help="Serve streamable HTTP at /mcp, behind a bearer token.")
@click.option("--host", default="127.0.0.1", show_default=True, help="With --http: the address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=3457, show_default=True, help="With --http: the port.")
@click.option("--allow-host", metavar="NAME", multiple=True, help="With --http: another name that clients use for us.")
@click.option("--plugin", is_flag=True, hidden=True)
@click.option("--demo", is_flag=True, help="Take a bug through the workflow in a temporary folder, and exit.")
@click.version_option(package_name="taskflow-mcp")
def main(
    folder: str | None,
    toolsets: str | None,
    role: str | None,
    focus: bool,
    over_http: bool,
    host: str,
    port: int,
    allow_host: tuple[str, ...],
    plugin: bool,
    demo: bool,
) -> None:
    """Serve the tasks of a project over MCP.

    The project is DIR; else TASKFLOW_WORKING_DIR; else the one that the current folder belongs to.
    """
    if demo:
        from taskflow.cli.demo import run_demo

        return run_demo()
    given = click.get_current_context().get_parameter_source
    if not over_http and ParameterSource.COMMANDLINE in map(given, ("host", "port", "allow_host")):
        raise click.UsageError("--host, --port and --allow-host need --http.")
    if focus and (role or over_http):
        raise click.UsageError("--focus serves one agent over stdio, so it can't go with --role or --http.")
    if plugin:
        from taskflow.clients.adapters.claude_code import should_plugin_serve

        if not should_plugin_serve(Path.cwd()):
            from taskflow.server import stdio

            return stdio.serve_nothing()
    try:
        workspace = open_workspace(find_project(folder, os.environ, Path.cwd()).root, Path.cwd())
        choice = choose_toolsets(workspace, toolsets, os.environ)
        if choice.warning:
            click.echo(f"taskflow: warning: {choice.warning}", err=True)
        # The SDK's import makes many objects and no garbage; not scanning them saves a sixth of the start.
        gc.disable()
        from taskflow.server import app, stdio
        from taskflow.server.toolsets import for_role, load

        served = for_role(role, choice.names) if role else load(choice.names)
        server = app.create_server(workspace, served, focus=focus, role=role or "", over_http=over_http)
        gc.freeze()
        gc.enable()
        if over_http:
            from taskflow.server import http

            os.environ.pop("TMUX_PANE", None)  # The agents are elsewhere, so this pane is not for their answers.
            return http.serve(server, host, port, allow_host)
    except (TaskflowError, OSError) as error:
        raise click.ClickException(explain(error)) from None
    return stdio.serve(server, focus=focus)


if __name__ == "__main__":
    main()
