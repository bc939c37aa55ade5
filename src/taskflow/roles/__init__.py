"""The four roles. Sub-agent files, prompts, `--role` and AGENT_DESCRIPTIONS.md are all made from here."""

from dataclasses import dataclass

_EVERY_ROLE = ("resume_task", "read_investigation", "read_solution_plan", "read_checklist")
_ITEM_TOOLS = ("add_checklist_item", "set_checklist_item_status", "remove_checklist_item")
_READING = ("Read", "Grep", "Glob")


@dataclass(frozen=True)
class Role:
    name: str
    prompt: str
    purpose: str
    own_tools: tuple[str, ...]
    claude_code_tools: tuple[str, ...]
    never_edits_source: bool = False

    @property
    def tools(self) -> tuple[str, ...]:
        return (*_EVERY_ROLE, *self.own_tools)

    @property
    def guidance(self) -> str:
        return _text(self.name)

    @property
    def instructions(self) -> str:
        return f"{self.guidance}\n\n{ground_rules()}"


ROLES = {
    role.name: role
    for role in (
        Role(
            "investigator",
            "investigate",
            "Finds out what is really going on, and records it with evidence. Use first, for any bug or feature "
            "that isn't trivial.",
            ("write_investigation", "edit_document", "search_tasks", "list_tasks"),
            (*_READING, "Bash", "Write", "Edit"),
            never_edits_source=True,
        ),
        Role(
            "architect",
            "plan",
            "Turns an investigation into a plan and a checklist. Use after the investigator, and when a plan is "
            "stale or sent back.",
            ("write_solution_plan", "write_checklist", "edit_document", "confirm_document", "search_tasks"),
            _READING,
            never_edits_source=True,
        ),
        Role(
            "implementer",
            "implement",
            "Claims checklist items one at a time, does them and notes the evidence. Use once a task has a "
            "checklist; several can run at once.",
            ("write_checklist", "claim_checklist_item", *_ITEM_TOOLS, "confirm_document"),
            (*_READING, "Bash", "Write", "Edit", "NotebookEdit"),
        ),
        Role(
            "qa-specialist",
            "review",
            "Checks finished work against the plan, then completes the task or reopens items. Use when every "
            "checklist item is done.",
            ("add_checklist_item", "set_checklist_item_status", "complete_task"),
            (*_READING, "Bash"),
        ),
    )
}


def ground_rules() -> str:
    return _text("ground-rules")


def _text(name: str) -> str:
    from importlib.resources import files

    return files(__name__).joinpath(f"{name}.md").read_text(encoding="utf-8").strip()
