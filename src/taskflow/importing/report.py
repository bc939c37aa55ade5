"""What an import tells of one plan. A reader can account for every checkbox from it."""

from collections import Counter
from collections.abc import Iterator

from taskflow.importing.drafts import Draft
from taskflow.importing.storing import Contents, Target
from taskflow.model.checklist import ItemStatus
from taskflow.model.documents import Document
from taskflow.model.steps import Notice, Result
from taskflow.text import count, one_line, quote_list


def describe_import(verb: str, shown_path: str, draft: Draft, target: Target, contents: Contents) -> Result:
    warnings = list(draft.checklist.warnings)
    if target.taken_id:
        warnings.insert(0, f"The id '{target.taken_id}' belongs to another task.")
    if target.earlier:
        warnings.insert(0, "An earlier import was interrupted. The documents that it wrote stay as they are.")
    lines = [*_documents(draft, contents), *_steps(draft), *_other_files(draft)]
    if closing := contents.item_fields.get("definition_of_done"):
        lines.append(f"From the project's definition of done: {quote_list(closing, 20)}")
    headline = f"{verb} {shown_path} ({draft.source.kind}) as '{target.task_id}'"
    return Result(headline, [f"  {line}" for line in lines], [Notice(text) for text in dict.fromkeys(warnings)])


def describe_repeat(shown_path: str, draft: Draft, target: Target) -> Result:
    headline = f"Skipped {shown_path}: already imported as '{target.task_id}', which stays as it is"
    if target.earlier and target.earlier["content"] != draft.origin["content"]:
        change = "Its text has changed since. To import it as a task of its own, name it alone and add --id NAME."
        return Result(headline, warnings=[Notice(change)])
    return Result(headline)


def _documents(draft: Draft, contents: Contents) -> Iterator[str]:
    layout = draft.source.layout
    for document, names in draft.made_from.items():
        if document in contents.texts and not names:
            yield f"{document.file}: only a note, since the source has none"
        elif document in contents.texts:
            yield f"{document.file}: from {', '.join(names)}"
        elif names:
            yield f"{document.file}: missing, since {names[0]} gave no items"
        elif layout:
            yield f"{document.file}: missing, since {layout.main_file(document)} is absent or empty"


def _steps(draft: Draft) -> Iterator[str]:
    items, _, left_out, remarks, _, checkboxes, other_text = draft.checklist
    for name in draft.made_from[Document.CHECKLIST]:
        statuses = Counter(item["status"] for item in items)
        states = ", ".join(f"{statuses[status]} {status}" for status in ItemStatus if statuses[status])
        carried = f"{count(len(items), 'item')} ({states})" if items else "no items"
        lost = [] if name in draft.made_from[Document.PLAN] else other_text
        text = f", as well as {count(len(lost), 'line')} of text outside the steps" if lost else ""
        yield f"{name}: {_checkboxes(checkboxes)}, {carried}, {len(left_out)} left out{text}"
        remarks = remarks | {"Text outside the steps": lost} if lost else remarks
    for remark, lines in remarks.items():
        yield f"  {remark}: {'line' if len(lines) == 1 else 'lines'} {', '.join(map(str, lines))}"
    for line, text, reason in left_out:
        yield f"  Left out ({reason}), line {line}: {one_line(text, 80)}"


def _other_files(draft: Draft) -> Iterator[str]:
    copied_to = {name: document for document, names in draft.made_from.items() for name in names}
    unused: list[str] = []
    for name, boxes in draft.other_checkboxes.items():
        if name in copied_to:
            if boxes:
                yield f"{name}: {_checkboxes(boxes)}, kept as text in {copied_to[name].file}"
        elif boxes is None:
            unused.append(f"{name} (unreadable)")
        else:
            unused.append(f"{name} ({_checkboxes(boxes)})" if boxes else name)
    if unused:
        yield f"Not imported: {', '.join(unused)}"


def _checkboxes(number: int) -> str:
    return "1 checkbox" if number == 1 else f"{number} checkboxes"
