"""OpenCode. The hook events come from our plug-in, templates/opencode-plugin.js."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from taskflow.clients.adapters import events
from taskflow.clients.adapters.client import Client, command_text, template
from taskflow.clients.adapters.events import REPORTED_TOOLS, Decision, Event, Payload, edited_files, object_in, text_in
from taskflow.clients.formats import shell_lines
from taskflow.clients.formats.server_entry import SERVER_NAME, EntryFormat, Parents
from taskflow.host.invocation import program
from taskflow.roles import Capability, Role
from taskflow.store import files
from taskflow.store.discovery import find_project

TOOL_PREFIX = f"{SERVER_NAME}_"
EDITING_TOOLS = ("write", "edit", "multiedit", "apply_patch")
# Every role may read. One permission, `edit`, covers all the editing tools.
_PERMISSIONS = {Capability.RUN_COMMANDS: "bash", Capability.EDIT_FILES: "edit"}
_NEVER_NEEDED = ("task", "webfetch", "websearch", "todowrite", "skill")
_PLUGIN_FILE = ".opencode/plugins/taskflow.js"


class _OpenCode(Client):
    name = "opencode"
    title = "OpenCode"
    folder = ".opencode"
    entry = EntryFormat(
        "opencode.json",
        # The usual time limit would cut off a call that waits without reporting progress.
        {"type": "local", "timeout": 3_600_000},
        "mcp",
        preferred_files=(".opencode/opencode.jsonc", ".opencode/opencode.json", "opencode.jsonc"),
        new_file={"$schema": "https://opencode.ai/config.json"},
        allows_comments=True,
        parents=Parents.WORK_TREE,
        variable=r"\{env:(?P<name>\w+)(?P<default>)}",
        env_key="environment",
        has_args=False,
    )
    next_step = "Start OpenCode in {root}, and type /taskflow <what to do>."

    def generated_files(self, roles: Iterable[Role], taskflow: str) -> dict[str, str]:
        values = {
            "TASKFLOW": json.dumps(taskflow),
            "BEFORE": f"/^({'|'.join(EDITING_TOOLS)}|{TOOL_PREFIX}.*)$/",
            "AFTER": f"/^{TOOL_PREFIX}({'|'.join(REPORTED_TOOLS)})$/",
        }
        description, body = command_text("$ARGUMENTS")
        return {
            _PLUGIN_FILE: re.sub(r"__([A-Z]+)__", lambda name: values[name[1]], template("opencode-plugin.js")),
            **{f".opencode/agents/{role.name}.md": _agent(role) for role in roles},
            ".opencode/commands/taskflow.md": f"---\ndescription: {json.dumps(description)}\n---\n\n{body}",
        }

    def hook_commands(self, root: Path) -> list[str]:
        if (plugin := files.read_text(root / _PLUGIN_FILE, _PLUGIN_FILE)) is None:
            return []
        with suppress(ValueError):
            if found := re.search(r'^const TASKFLOW = (".*")', plugin, re.MULTILINE):
                return [shlex.join([json.loads(found[1]), "hook"])]
        return [shlex.join([program("taskflow"), "hook"])]  # The person's own version of the plug-in.

    def launch_folder(self, payload: Payload, environment: Mapping[str, str]) -> Path:
        return Path(text_in(payload, "directory") or Path.cwd())

    def read_event(self, payload: Payload, launch_folder: Path) -> Event | None:
        conversation_id, tool = text_in(payload, "conversation_id"), text_in(payload, "tool")
        agent, agent_id = text_in(payload, "agent"), text_in(payload, "agent_id")
        arguments = object_in(payload, "arguments")
        match payload.get("event"):
            case "start":
                return events.SessionStarted(conversation_id)
            case "message":
                return events.TurnStarted(conversation_id)
            case "before-tool" if tool in EDITING_TOOLS:
                paths = [launch_folder / name for name in edited_files(arguments)]
                return events.EditRequested(conversation_id, paths, find_project(None, {}, launch_folder).root, agent)
            case "before-tool" if tool == "bash" and shell_lines.is_banned(text_in(arguments, "command")):
                return events.BannedCommandRequested(conversation_id)
            case "before-tool" if tool.startswith(TOOL_PREFIX):
                return events.ToolRequested(conversation_id, arguments, launch_folder, agent, call_id="")
            case "after-tool" if tool.startswith(TOOL_PREFIX):
                reply = text_in(payload, "reply")
                return events.ToolCalled(conversation_id, tool.removeprefix(TOOL_PREFIX), arguments, reply, agent_id)
            case "stop":
                return events.Stopping(conversation_id, bool(payload.get("was_sent_back")), agent, agent_id)
            case _:
                return None

    def write_decision(self, payload: Payload, decision: Decision) -> Payload:
        match decision:
            case events.AddContext(text):
                return {"context": text}
            case events.Allow():
                return {}
            case events.Deny(reason):
                return {"deny": reason}
            case events.SendBack(reason):
                return {"send_back": reason}


OPENCODE = _OpenCode()


def _agent(role: Role) -> str:
    # The last rule that matches wins, and these come after the user's. So no built-in tool is allowed here, which
    # would lift the user's own limits on it.
    unneeded = (name for capability, name in _PERMISSIONS.items() if capability not in role.capabilities)
    denied = [*unneeded, *_NEVER_NEEDED, f"{TOOL_PREFIX}*"]
    rules = [*(f"{name}: deny" for name in denied), *(f"{TOOL_PREFIX}{tool}: allow" for tool in role.tools)]
    permission = "".join(f"  {rule}\n" for rule in rules)
    fields = f"description: {json.dumps(role.purpose)}\nmode: subagent\npermission:\n{permission}"
    return f"---\n{fields}---\n\n{role.instructions}\n"
