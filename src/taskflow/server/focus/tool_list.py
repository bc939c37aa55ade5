"""The tools that one connection sees in focus mode."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any

from taskflow.host.progress import Progress
from taskflow.model.documents import Document
from taskflow.model.errors import InvalidInput, Refused, TaskflowError
from taskflow.notes import notebook
from taskflow.server import arguments, guidance
from taskflow.server.focus import stages
from taskflow.server.focus.stages import Tools, way_to
from taskflow.server.toolset import CONTEXT_TOOLS, Injected, Tool, ToolList, Toolset
from taskflow.server.toolsets import load as load_toolsets
from taskflow.server.toolsets import workflow as workflow_tools
from taskflow.store import folders
from taskflow.store.workspace import Workspace
from taskflow.text import quote_list
from taskflow.wording import AgentWording
from taskflow.workflow.finding.current import latest_open
from taskflow.workflow.tasks.task import Task, load


@dataclass(frozen=True)
class _Context:
    context: str | None = None
    task_id: str | None = None
    note_id: str | None = None


class FocusToolList(ToolList):
    def __init__(self, workspace: Workspace, toolsets: Mapping[str, Toolset]) -> None:
        self._workspace, self._current = workspace, _Context()
        declared = {name: tools for toolset in toolsets.values() for name, tools in toolset.contexts.items()}
        self._contexts = declared | {"task": stages.CHOOSING, "plan": stages.REVISING_PLAN, "notes": stages.NOTES}
        self._contexts.setdefault("more", stages.MORE)
        own = Toolset()
        own.tool(always_load=True)(self.start_task)
        own.tool(idempotent=True)(self.cancel_task)
        own.tool(idempotent=True, open_world=True)(self.complete_task)
        own.tool(idempotent=True)(self.notes_open_tagging)
        own.tools["start_task"].listing.input_schema["properties"]["workflow"]["enum"] = sorted(self._contexts)
        super().__init__({**toolsets, **load_toolsets(["workflow", "notes"]), "": own})
        self._announced: Tools | None = self._names()

    def start_task(
        self, wording: AgentWording, workflow: str, task_id: Annotated[str | None, "For task and plan"] = None
    ) -> str:
        """Open the tools for one kind of work. task: investigate, plan and implement, new or resumed. plan: revise a
        task's plan. more: a task's rarer tools. notes: project knowledge."""
        context = next((name for name in self._contexts if name.lower() == workflow.strip().lower()), None)
        if context is None:
            raise InvalidInput(f"Invalid workflow; must be one of: {', '.join(sorted(self._contexts))}.")
        state, task = "", load(self._workspace, task_id) if task_id and context in ("task", "plan") else None
        if context == "plan":
            if task is None:
                raise InvalidInput("Revising a plan needs task_id.")
            task.require_text(Document.INVESTIGATION)
        if task and not task.folder.exists:
            folders.check_new(task.folder)
            state = guidance.with_new_task(f"Task '{task.id}' is new. Begin with write_investigation.", wording)
        elif context in ("task", "plan"):
            state = (
                guidance.resume(task, wording)
                if task
                else "Call write_investigation for new work, or resume_task with an id."
            )
        self._current = _Context(context, task and task.id)
        return f"Opened {context}: {', '.join(self._names())}.\n{state}".strip()

    def cancel_task(self) -> str:
        """Leave this kind of work, and change no file."""
        self._current = _Context()
        return "Left. Call start_task to begin something else."

    def complete_task(
        self,
        progress: Progress,
        task_id: str | None = None,
        summary: str | None = None,
        outcome: workflow_tools.Outcome = workflow_tools.Outcome.DONE,
        unproved_reason: str | None = None,
        work_tree: workflow_tools.WorkTree = None,
    ) -> str:
        """Finish this kind of work. For a task, done (default) goes through the completion gate; dropped closes it
        unfinished, with the reason in summary."""
        task_id = task_id or self._current.task_id
        if not task_id and self._current.context == "task":
            raise InvalidInput("No task is chosen. Give task_id, or leave with cancel_task.")
        reply = (
            workflow_tools.complete_task(
                self._workspace, progress, task_id, summary, outcome, unproved_reason, work_tree
            )
            if task_id
            else "Finished."
        )
        self._current = _Context()
        return f"{AgentWording(self._workspace).describe(reply)}\nCall start_task to begin something else."

    def notes_open_tagging(self, note_id: str | None = None) -> str:
        """With note_id, open the tagging tools for that note. Without, close them and go back to the notes."""
        note = notebook.get(self._workspace, note_id) if note_id else None
        self._current = replace(self._current, note_id=note and note.id)
        if note is None:
            return "Tagging is closed. Give note_id to open it."
        return f"Tagging '{note.id}', which has {quote_list(note.tags, 50) or 'no tags'}."

    def offered(self) -> Mapping[str, Tool]:
        names = self._names()
        if names != self._announced:  # After a hand edit. The next call may well change the list back.
            self._announced = None
        return {name: self.known[name] for name in names}

    def take_change(self) -> bool:
        before, self._announced = self._announced, self._names()
        return before != self._announced

    def task_named(self, name: str, sent: Mapping[str, Any]) -> object:
        return super().task_named(name, sent) or (self._current.task_id if name in stages.WAYS_OUT else None)

    def call(self, name: str, sent: Mapping[str, Any], injected: Injected) -> object:
        if name in self.known and name not in self._names(listed=False):
            way = way_to(name, self._current.context, self._followed(), self._contexts)
            raise Refused(f"{name} is not available now. {way} Offered now: {', '.join(self._names())}.")
        if name in ("notes_add_tag", "notes_remove_tag"):
            bound = arguments.bind(self.known[name].handler.parameters, sent)
            sent = bound | {"note_id": bound.get("note_id") or self._current.note_id}
        before = self._current
        result = super().call(name, sent, injected)
        if self._current is before:
            self._move_on(name, self.task_named(name, sent))
        return result

    def _move_on(self, tool: str, task_id: object) -> None:
        if self._current == _Context("task"):
            if tool == "resume_task" and not task_id:
                task_id = latest.id if (latest := latest_open(self._workspace)[0]) else None
            self._current = _Context("task", str(task_id) if task_id else None)
        elif self._current.context == "plan" and tool in ("write_solution_plan", "edit_document", "confirm_document"):
            self._current = replace(self._current, context="task")

    def _names(self, *, listed: bool = True) -> Tools:
        """Derived from the files each time, so a hand edit changes the list too."""
        current = self._current
        if current.context is None:
            return ("start_task",)
        tools = stages.TAGGING if current.note_id else self._contexts[current.context]
        if task := self._followed():
            tools = stages.tools_for(task) if listed else (*stages.tools_for(task), *stages.ALWAYS_CALLABLE)
        return (*(tools[:CONTEXT_TOOLS] if listed else tools), *stages.WAYS_OUT)

    def _followed(self) -> Task | None:
        if self._current.context == "task" and self._current.task_id:
            with suppress(TaskflowError, OSError):  # Every tool will say so.
                return load(self._workspace, self._current.task_id)
        return None
