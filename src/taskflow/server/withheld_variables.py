"""Telling the agent that a check may have failed because its client withholds variables from the server."""

from taskflow.store.workspace import Workspace
from taskflow.workflow.gates import runs
from taskflow.workflow.tasks.task import load

_HINT = "\n{} keeps variables such as DATABASE_URL from checks. If this one needs any, ask the user to add {}."
# By the name that a client gives itself.
_HINTS = {
    "gemini-cli-mcp-client": _HINT.format("Gemini CLI", '"NAME": "$NAME" to taskflow\'s env in .gemini/settings.json'),
    "codex-mcp-client": _HINT.format("Codex", "its name to taskflow's env_vars in .codex/config.toml"),
}


def hint_for(client_name: str) -> str:
    """A line to append to the reply, or ""."""
    return _HINTS.get(client_name, "")


def has_failed_check(workspace: Workspace, task_id: str) -> bool:
    run = runs.latest(load(workspace, task_id))
    return run is not None and not all(result["passed"] for result in run["results"])
