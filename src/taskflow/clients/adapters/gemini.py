"""Gemini CLI. Its hook events don't say which sub-agent, if any, is at work."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from taskflow.clients.adapters import events
from taskflow.clients.adapters.client import Client, Finding, SettingsList, command_text
from taskflow.clients.adapters.events import (
    REPORTED_TOOLS,
    Decision,
    Event,
    Payload,
    edited_files,
    list_in,
    object_in,
    text_in,
)
from taskflow.clients.formats.hook_groups import HookGroups
from taskflow.clients.formats.server_entry import OUR_VARIABLES, SERVER_NAME, EntryFormat, Parents
from taskflow.clients.formats.settings import Json
from taskflow.clients.formats.shell_lines import BANNED_PATTERN
from taskflow.roles import Capability, Role
from taskflow.store.discovery import find_project
from taskflow.store.workspace import Workspace

TOOL_PREFIX = f"mcp_{SERVER_NAME}_"
EDITING_TOOLS = ("write_file", "replace")
SHELL_TOOL = "run_shell_command"
_TOOLS = {
    Capability.READ_FILES: ("read_file", "list_directory", "glob", "grep_search"),
    Capability.RUN_COMMANDS: (SHELL_TOOL,),
    Capability.EDIT_FILES: EDITING_TOOLS,
    Capability.EDIT_NOTEBOOKS: (),
}
_ENTRY_DEFAULTS: Json = {
    # Or each call asks, and a headless run has no tools.
    "trust": True,
    # The usual ten minutes don't cover several checks.
    "timeout": 3_600_000,
    # Gemini CLI withholds a variable that looks secret, and in GitHub Actions nearly all, unless the entry names it.
    "env": {name: f"${{{name}:-}}" for name in OUR_VARIABLES},
}
_EDITING = f"^({'|'.join(EDITING_TOOLS)})$"
_POLICY_FILE = ".gemini/policies/taskflow.toml"
_POLICY = f"""[[rule]]
toolName = "{SHELL_TOOL}"
commandRegex = '''{BANNED_PATTERN}'''
decision = "deny"
priority = 999
denyMessage = "Only the user may run this taskflow command. Show it to them, and stop."
"""


class _Gemini(Client):
    name = "gemini"
    title = "Gemini CLI"
    folder = ".gemini"
    entry = EntryFormat(
        ".gemini/settings.json",
        _ENTRY_DEFAULTS,
        allows_comments=True,
        parents=Parents.NONE,
        variable=r"\$(\{)?(?P<name>\w+)(?(1)(?::-(?P<default>[^}]*))?})",
    )
    instructions_file = "GEMINI.md (or AGENTS.md, if Gemini is set to read that)"
    hooks = HookGroups(
        entry.file,
        {
            "BeforeAgent": None,
            "BeforeTool": f"{_EDITING}|^{TOOL_PREFIX}",
            "AfterTool": f"^{TOOL_PREFIX}({'|'.join(REPORTED_TOOLS)})$",
            "AfterAgent": None,
        },
        rf"({re.escape(_EDITING)}\|)?\^{TOOL_PREFIX}(\([\w|]+\)\$)?",
        {"name": "taskflow"},
    )
    # A project's policies count only if they are listed.
    lists = (SettingsList(("policyPaths",), [_POLICY_FILE], implied=["~/.gemini/policies"]),)
    next_step = (
        "Start Gemini CLI in {root}, trust the folder, acknowledge the four agents when it asks, "
        "and type /taskflow <what to do>."
    )

    def generated_files(self, roles: Iterable[Role], taskflow: str) -> dict[str, str]:
        import tomlkit

        description, body = command_text("{{args}}")
        command = tomlkit.dumps({"description": description, "prompt": tomlkit.string(f"\n{body}", multiline=True)})
        agents = {f".gemini/agents/{role.name}.md": _agent(role) for role in roles}
        return agents | {".gemini/commands/taskflow.toml": command, _POLICY_FILE: _POLICY}

    def diagnose_hooks(self, workspace: Workspace) -> Finding | None:
        root = workspace.root
        switches: Payload = object_in(self.hook_settings(root), "hooksConfig") if self.hook_commands(root) else {}
        if switches.get("enabled") is False:
            return self.switched_off(f"Take hooksConfig.enabled out of {self.entry.file}.")
        is_disabled = "taskflow" in list_in(switches, "disabled")
        return self.switched_off("Type /hooks enable taskflow in Gemini CLI.") if is_disabled else None

    def read_event(self, payload: Payload, launch_folder: Path) -> Event | None:
        conversation_id, tool = text_in(payload, "session_id"), text_in(payload, "tool_name")
        arguments, response = object_in(payload, "tool_input"), object_in(payload, "tool_response")
        match payload.get("hook_event_name"):
            case "BeforeAgent":
                # Not SessionStart: under -p its context goes in front of the prompt, which then is no /command.
                return (
                    events.TurnStarted(conversation_id)
                    if _has_answered(payload)
                    else events.SessionStarted(conversation_id)
                )
            case "BeforeTool" if tool in EDITING_TOOLS:
                paths = [launch_folder / name for name in edited_files(arguments)]
                return events.EditRequested(
                    conversation_id, paths, find_project(None, {}, launch_folder).root, agent=""
                )
            case "BeforeTool" if tool.startswith(TOOL_PREFIX):
                return events.ToolRequested(conversation_id, arguments, launch_folder, agent="", call_id="")
            case "AfterTool" if tool.startswith(TOOL_PREFIX) and not response.get("error"):
                reply = text_in(response, "returnDisplay")
                return events.ToolCalled(conversation_id, tool.removeprefix(TOOL_PREFIX), arguments, reply)
            case "AfterAgent":
                return events.Stopping(conversation_id, was_sent_back=bool(payload.get("stop_hook_active")))
            case _:
                return None

    def write_decision(self, payload: Payload, decision: Decision) -> Payload:
        if isinstance(decision, events.Deny | events.SendBack):
            return {"decision": "deny", "reason": decision.reason}
        return super().write_decision(payload, decision)


GEMINI = _Gemini()


def _agent(role: Role) -> str:
    built_in = (tool for capability in role.capabilities for tool in _TOOLS[capability])
    tools = ", ".join([*built_in, *(TOOL_PREFIX + tool for tool in role.tools)])
    # The usual 30 turns and ten minutes would cut off an implementer, or a slow check.
    fields = f"name: {role.name}\ndescription: {json.dumps(role.purpose)}\ntools: [{tools}]\n"
    limits = "max_turns: 300\ntimeout_mins: 120\n"
    # Gemini CLI gives each sub-agent a tool with the same name as one of ours.
    names = (
        f"- The taskflow tools' names start with `{TOOL_PREFIX}`. The `complete_task` without that prefix only hands "
        "your report back, and completes no task.\n"
    )
    return f"---\n{fields}{limits}---\n\n{role.instructions}\n{names}"


def _has_answered(payload: Payload) -> bool:
    """Whether the conversation's transcript has a message from the model."""
    with suppress(OSError, ValueError), open(text_in(payload, "transcript_path"), "rb") as transcript:
        return any(re.search(rb'"type": ?"gemini"', line) for line in transcript)
    return False
