"""Putting the core's results into words. The facts are the same for everyone; the steps differ by reader."""

from collections.abc import Mapping

from taskflow.host.invocation import user_command
from taskflow.model.documents import Document
from taskflow.model.errors import notices_of
from taskflow.model.steps import Action, Notice, Result, Step
from taskflow.store.workspace import Workspace


class Wording:
    """A subclass has a sentence for every action, in which these are filled in:

    `{document}`, `{upstream}`, `{path}` and `{detail}` from the step; `{run:approve}`, a command that works as printed;
    `{on_task:approve}` and `{on_document:restore}`, the same with the task's id, and with the document too.
    """

    sentences: Mapping[Action, str]

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def step(self, step: Step) -> str:
        return self.sentences[step.action].format_map(self.placeholders(step))

    def notice(self, notice: Notice) -> str:
        if notice.step is None:
            return notice.text.rstrip()
        return f"{notice.text} {self.step(notice.step)}".strip()

    def describe(self, outcome: object) -> str:
        """A result or an error as text."""
        match outcome:
            case Result(headline, details, warnings, step):
                lines = [headline, *details, *(f"Warning: {self.notice(warning)}" for warning in warnings)]
                return "\n".join([*lines, *self.next_line(step)])
            case BaseException():
                return "\n".join(filter(None, map(self.notice, notices_of(outcome))))
            case _:
                return str(outcome)

    def next_line(self, step: Step | None) -> list[str]:
        return [f"Next: {sentence}"] if step and (sentence := self.step(step)) else []

    def placeholders(self, step: Step) -> dict[str, object]:
        document = step.document or Document.INVESTIGATION
        return {
            "document": document,
            "upstream": document.upstream,
            "path": f".tasks/{step.task_id or '<id>'}/{document.file}",
            "detail": step.detail,
            "run": _Command(self.workspace),
            "on_task": _Command(self.workspace, step.task_id),
            "on_document": _Command(self.workspace, step.task_id, document),
        }


class _Command:
    """Formats as a command line. That looks at the PATH, so it is done only for a sentence that has one."""

    def __init__(self, workspace: Workspace, *operands: str) -> None:
        self._workspace, self._operands = workspace, operands

    def __format__(self, words: str) -> str:
        command, *flags = words.split()
        return user_command(self._workspace, command, *self._operands, flags=flags)
