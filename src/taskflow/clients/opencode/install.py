"""What `taskflow init` puts into a project for OpenCode, takes out again, and `doctor` looks for."""

import json
import os
import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from taskflow.clients import changes, installation
from taskflow.clients.adapter import Plan
from taskflow.clients.changes import Change
from taskflow.clients.findings import Finding
from taskflow.clients.hooks import NOTED_TOOLS
from taskflow.clients.opencode import entry
from taskflow.clients.opencode.names import EDITING_TOOLS, TOOL_PREFIX, denied_permissions
from taskflow.host.invocation import program
from taskflow.roles import ROLES, Role
from taskflow.store.workspace import Workspace

_PLUGIN_FILE = ".opencode/plugins/taskflow.js"


def install(root: Path, *, force: bool) -> Plan:
    installation.refuse_home_folder(root, ".opencode")
    return Plan(_additions(root, force=force), f"Next: Start OpenCode in {root}, and type /taskflow <what to do>.")


def remove(root: Path, *, force: bool) -> Plan:
    server = changes.edit_json(root, entry.file_in(root), lambda data: entry.remove(data, force=force), comments=True)
    names = [_PLUGIN_FILE, *_markdown_files(ROLES.values())]
    return Plan([server, *(changes.generated(root, name, None, force=force) for name in names)])


def diagnose(workspace: Workspace, subject: str) -> list[Finding]:
    root = workspace.root
    commands = [shlex.join([taskflow, "hook"])] if (taskflow := _plugins_program(root)) else []
    has_plugin = (root / _PLUGIN_FILE).exists()
    return [
        installation.diagnose(
            workspace, subject, "opencode", commands if has_plugin else None, _additions(root, force=False)
        )
    ]


def _additions(root: Path, *, force: bool) -> list[Change]:
    roles = installation.served_roles(root, entry.written_in(root, os.environ))
    # As with a hook's command line, the path may be a teammate's, and only --force replaces it.
    taskflow = (None if force else _plugins_program(root)) or program("taskflow")
    files = {_PLUGIN_FILE: _plugin(taskflow)} | _markdown_files(roles)
    return [
        changes.edit_json(root, entry.file_in(root), lambda data: entry.add(data, force=force), comments=True),
        *(changes.generated(root, name, text, force=force) for name, text in files.items()),
    ]


def _plugin(taskflow: str) -> str:
    values = {
        "TASKFLOW": json.dumps(taskflow),
        "BEFORE": f"/^({'|'.join(EDITING_TOOLS)}|{TOOL_PREFIX}.*)$/",
        "AFTER": f"/^{TOOL_PREFIX}({'|'.join(NOTED_TOOLS)})$/",
    }
    return re.sub(r"__([A-Z]+)__", lambda name: values[name[1]], changes.template("opencode-plugin.js"))


def _plugins_program(root: Path) -> str | None:
    found = re.search(r'^const TASKFLOW = (".*")', changes.read(root, _PLUGIN_FILE) or "", re.MULTILINE)
    with suppress(ValueError):
        return found and json.loads(found[1])
    return None


def _markdown_files(roles: Iterable[Role]) -> dict[str, str]:
    description, body = installation.command_text("$ARGUMENTS")
    command = f"---\ndescription: {json.dumps(description)}\n---\n\n{body}"
    agents = {f".opencode/agents/{role.name}.md": _agent(role) for role in roles}
    return agents | {".opencode/commands/taskflow.md": command}


def _agent(role: Role) -> str:
    # The last rule that matches wins, and these come after the user's. So no built-in tool is allowed here, which
    # would lift the user's own limits on it.
    denied = [*denied_permissions(role), f"{TOOL_PREFIX}*"]
    rules = [*(f"{name}: deny" for name in denied), *(f"{TOOL_PREFIX}{tool}: allow" for tool in role.tools)]
    permission = "".join(f"  {rule}\n" for rule in rules)
    fields = f"description: {json.dumps(role.purpose)}\nmode: subagent\npermission:\n{permission}"
    return f"---\n{fields}---\n\n{role.instructions}\n"
