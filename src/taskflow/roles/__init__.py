"""The four roles. Sub-agent files, prompts, `--role` and AGENT_DESCRIPTIONS.md are all made from here."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

_EVERY_ROLE = ("resume_task", "read_investigation", "read_solution_plan", "read_checklist", "add_follow_up")
_ITEM_TOOLS = ("add_checklist_item", "set_checklist_item_status", "remove_checklist_item")


class Capability(Enum):
    """What a role needs from its client. Each client's adapter maps these to its own tools."""

    READ_FILES = auto()
    RUN_COMMANDS = auto()
    EDIT_FILES = auto()
    EDIT_NOTEBOOKS = auto()


@dataclass(frozen=True)
class Role:
    name: str
    prompt: str
    purpose: str
    own_tools: tuple[str, ...]
    capabilities: tuple[Capability, ...]
    never_edits_source: bool = False
    extra_rules: tuple[str, ...] = ()
    unneeded_sections: tuple[str, ...] = ()
    """Headings that only led to the plan. The role is spared them while there is a plan, and nothing is in doubt."""

    def with_toolsets(self, toolsets: Collection[str]) -> "Role":
        """With the few tools of each optional toolset that it needs."""
        extras = [extra for extra in _EXTRAS if {extra.toolset, "all"} & {*toolsets} and self.name in extra.roles]
        tools = (*self.own_tools, *(tool for extra in extras for tool in extra.tools))
        return replace(self, own_tools=tools, extra_rules=tuple(extra.rule for extra in extras))

    @property
    def tools(self) -> tuple[str, ...]:
        return (*_EVERY_ROLE, *self.own_tools)

    @property
    def guidance(self) -> str:
        return _text(self.name)

    @property
    def instructions(self) -> str:
        return "\n- ".join([f"{self.guidance}\n\n{ground_rules()}", *self.extra_rules])


ROLES = {
    role.name: role
    for role in (
        Role(
            "investigator",
            "investigate",
            "Finds out what is really going on, and records it with evidence. Use first, for any bug or feature "
            "that isn't trivial.",
            ("write_investigation", "edit_document", "search_tasks", "list_tasks", "run_checks", "confirm_document"),
            (Capability.READ_FILES, Capability.RUN_COMMANDS, Capability.EDIT_FILES),
            never_edits_source=True,
        ),
        Role(
            "architect",
            "plan",
            "Turns an investigation into a plan and a checklist. Use after the investigator, and when a plan is "
            "stale or sent back.",
            (
                "write_solution_plan",
                "write_checklist",
                "edit_document",
                "confirm_document",
                "search_tasks",
                "flag_document",
            ),
            (Capability.READ_FILES,),
            never_edits_source=True,
            unneeded_sections=("Ruled out",),
        ),
        Role(
            "implementer",
            "implement",
            "Claims checklist items one at a time, does them and notes the evidence. Use once a task has a "
            "checklist; several can run at once.",
            (
                "write_checklist",
                "claim_checklist_item",
                *_ITEM_TOOLS,
                "confirm_document",
                "run_checks",
                "flag_document",
            ),
            (Capability.READ_FILES, Capability.RUN_COMMANDS, Capability.EDIT_FILES, Capability.EDIT_NOTEBOOKS),
            unneeded_sections=("Reproduction", "Ruled out", "Alternatives"),
        ),
        Role(
            "qa-specialist",
            "review",
            "Checks finished work against the plan, then completes the task or reopens items. Use when every "
            "checklist item is done.",
            ("add_checklist_item", "set_checklist_item_status", "run_checks", "flag_document", "complete_task"),
            (Capability.READ_FILES, Capability.RUN_COMMANDS),
            unneeded_sections=("Cause", "Ruled out", "Alternatives"),
        ),
    )
}


class _Extra(NamedTuple):
    toolset: str
    roles: Collection[str]
    tools: tuple[str, ...]
    rule: str


_EXTRAS = (
    _Extra(
        "inbox",
        ROLES,
        ("ask_user", "check_response"),
        "When only the user can decide, call `ask_user` with the task id, and wait with `check_response`.",
    ),
    _Extra(
        "notes", ROLES, ("notes_search",), "Call `notes_search` before you work out how this project does something."
    ),
    _Extra(
        "notes",
        ("investigator", "qa-specialist"),
        ("notes_create",),
        "Record with `notes_create` what later tasks will need to know too.",
    ),
    _Extra(
        "time",
        ("implementer",),
        ("start_timer",),
        "Call `start_timer` after your first claim. It may be running already, and completion stops it.",
    ),
    _Extra(
        "queues",
        ("implementer", "qa-specialist"),
        ("add_queue_item",),
        "Put unrelated work of a few lines in a queue, with `add_queue_item`.",
    ),
)


def ground_rules() -> str:
    return _text("ground-rules")


def _text(name: str) -> str:
    from importlib.resources import files

    return files(__name__).joinpath(f"{name}.md").read_text(encoding="utf-8").strip()
