"""The files of the plug-in and of its marketplace, by their path in this repository."""

from importlib.metadata import metadata

from taskflow.clients import changes
from taskflow.clients.claude_code import definitions
from taskflow.clients.claude_code.names import PLUGIN_AGENT_PREFIX, PLUGIN_NAME, PLUGIN_TOOL_PREFIX, SHELLS, TOOL_PREFIX
from taskflow.clients.launch import SERVER_NAME
from taskflow.model.shapes import dump_json
from taskflow.roles import ROLES

_HOOK = {"type": "command", "command": 'sh "${CLAUDE_PLUGIN_ROOT}/hooks/run.sh"'}
# A project's own entry takes the place of the plug-in's server, so the tools may have either prefix.
_PREFIXES = (PLUGIN_TOOL_PREFIX, TOOL_PREFIX)
_COMMAND_NOTE = f"""
The sub-agents' names begin with `{PLUGIN_AGENT_PREFIX}`. The tools are there only in a project with a `.tasks` folder.
If this one has none, tell the user to run `taskflow init --client claude-plugin` and to restart Claude Code.
"""


def plugin_files() -> dict[str, str]:
    about = {"name": PLUGIN_NAME, "description": metadata("taskflow-mcp")["Summary"]}
    author = {"name": "taskflow-mcp"}
    # With no version, Claude Code takes each commit for a new one.
    data = {
        ".claude-plugin/marketplace.json": {**about, "owner": author, "plugins": [{**about, "source": "./plugin"}]},
        "plugin/.claude-plugin/plugin.json": {**about, "author": author},
        "plugin/.mcp.json": {"mcpServers": {SERVER_NAME: {"command": "taskflow-mcp", "args": ["--plugin"]}}},
        "plugin/hooks/hooks.json": {"hooks": _hooks()},
    }
    # The files are the same for every project, so each role may use its tools of whichever toolsets are on.
    agents = {
        f"plugin/agents/{name}.md": definitions.agent_file(role, role.with_toolsets(["all"]).tools, _PREFIXES)
        for name, role in ROLES.items()
    }
    command = {"plugin/commands/taskflow.md": changes.template("command.md") + _COMMAND_NOTE}
    return {name: dump_json(content) + "\n" for name, content in data.items()} | agents | command


def _hooks() -> dict[str, list[dict[str, object]]]:
    groups: dict[str, list[dict[str, object]]] = {
        event: [{"matcher": matcher, "hooks": [_HOOK]} if matcher else {"hooks": [_HOOK]}]
        for event, matcher in definitions.matchers(f"({'|'.join(_PREFIXES)})").items()
    }
    # A plug-in can't bring deny rules.
    for shell in SHELLS:
        groups["PreToolUse"].append({"matcher": shell, "hooks": [{**_HOOK, "if": f"{shell}(*taskflow*)"}]})
    return groups
