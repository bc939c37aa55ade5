"""`done.md`, whose checkboxes end every new checklist."""

import textwrap
from collections.abc import Iterator
from contextlib import suppress

from taskflow.model import checklist, limits
from taskflow.model.checklist import Item, ItemStatus
from taskflow.model.errors import BrokenFile
from taskflow.model.item_details import Details
from taskflow.model.steps import Notice, for_person
from taskflow.store.workspace import Workspace
from taskflow.text import caseless_key, checkboxes, one_line, quote_list
from taskflow.workflow.rules import templates
from taskflow.workflow.tasks.task import Task


def of_task(task: Task) -> Details:
    """The items for a new checklist, by label. One that has been removed from this task stays removed."""
    found = templates.find(task.workspace, task.record.get("template", ""), templates.DONE)
    removed = {entry["label"] for entry in task.record.get("removed_items", [])}
    return {label: details for label, details in _parse(found).items() if label not in removed} if found else {}


def complete(task: Task, new: list[Item], details: Details) -> tuple[list[Item], Details, list[str]]:
    """A new checklist with these items at its end, its details, and their labels. One that it has isn't doubled."""
    spellings = {caseless_key(item["label"]).strip(): item["label"] for item in new}
    wanted = {spellings.get(caseless_key(label), label): each for label, each in of_task(task).items()}
    added = {label: each for label, each in wanted.items() if caseless_key(label).strip() not in spellings}
    items: list[Item] = [{"label": label, "status": ItemStatus.PENDING, "notes": None} for label in added]
    return new + items, details | added, list(wanted)


def announcement(task: Task) -> list[str]:
    labels = task.record.get("definition_of_done")
    return [f"The project's definition of done adds: {quote_list(labels, 20)}."] if labels else []


def removal_warnings(task: Task, new: list[Item]) -> list[Notice]:
    """For a rewrite, whose author may not know where these items came from."""
    dropped = set(checklist.unfinished(task.items)) - {item["label"] for item in new}
    labels = [label for label in task.record.get("definition_of_done", []) if label in dropped]
    text = f"Removed from the project's definition of done, and so listed at completion: {quote_list(labels, 20)}."
    return [Notice(text)] if labels else []


def problems(workspace: Workspace) -> Iterator[str]:
    """What is wrong with each `done.md`. One that can't be read is reported with the templates."""
    with suppress(BrokenFile, OSError):
        for found in dict.fromkeys(
            templates.find(workspace, v, templates.DONE) for v in ("", *templates.variants(workspace))
        ):
            try:
                if found:
                    _parse(found)
            except BrokenFile as error:
                yield str(error)


def _parse(file: templates.TemplateFile) -> Details:
    """Every checkbox is an item, whether it is nested or ticked. The lines below it are its detail."""
    lines = file.text.split("\n")
    blocks, unclosed = checkboxes.enclosing_blocks(lines)
    boxes = {n: box for n, line in enumerate(lines) if (box := checkboxes.read_box(line))}
    if unclosed and any(blocks[n] is unclosed for n in boxes):
        raise _broken(file, "has checkboxes in a code fence or comment that is never closed")
    starts = [n for n in boxes if not blocks[n]]
    if not starts:
        raise _broken(file, "has no checkboxes. Write each item as `- [ ] Text`")
    items: Details = {}
    for first, following in zip(starts, [*starts[1:], len(lines)], strict=True):
        end = checkboxes.last_line(lines[first:following], blocks[first:following], 0) + first + 1
        title, below = boxes[first].title, textwrap.dedent("\n".join(lines[first + 1 : end])).strip()
        label = one_line(title, limits.LABEL_CHARACTERS)
        detail = f"{title}\n{below}".strip() if len(title) > limits.LABEL_CHARACTERS else below
        if len(detail) > limits.NOTES_CHARACTERS:
            raise _broken(file, f"has an item of over {limits.NOTES_CHARACTERS:,} characters")
        items.setdefault(label, {"detail": detail} if detail else {})
    return items


def _broken(file: templates.TemplateFile, cause: str) -> BrokenFile:
    return BrokenFile(f"{file.path} {cause}.", step=for_person("fix that file"))
