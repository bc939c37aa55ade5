"""How far a document has come from its template. The template's own words don't count as written."""

from taskflow.model import markdown
from taskflow.model.documents import Document
from taskflow.workflow.tasks.task import Task
from taskflow.workflow.templates import folder

PROSE = (Document.INVESTIGATION, Document.PLAN)


def template_of(task: Task, document: Document) -> str:
    if document not in PROSE or not folder.is_in_use(task.workspace):
        return ""
    variant = task.record.get("template", "")
    return task.memoized(f"{document} template", variant, lambda: folder.text_of(task.workspace, variant, document))


def starting_text(task: Task, variant: str, document: Document, blank: str | None) -> str:
    """What a write stores if it has no content, or only this `blank` one."""
    if found := folder.find(task.workspace, variant or task.record.get("template", ""), document):
        return f"{found.text}\n"
    return document.template if blank is None else blank


def is_untouched(task: Task, document: Document) -> bool:
    """It has a template, and no text of its own yet."""
    template, text = template_of(task, document), task.text(document)
    return bool(template) and text is not None and not markdown.has_text(text, template)


def waiting_document(task: Task) -> Document | None:
    """The latest document, if it is untouched. Once work has moved on from it, a warning is enough."""
    latest = next(filter(task.has, reversed(Document)), None)
    return latest if latest and not task.status.is_closed and is_untouched(task, latest) else None


def untouched_sections(task: Task, document: Document) -> list[str]:
    template = template_of(task, document)
    return markdown.untouched_sections(task.text(document) or "", template) if template else []


def ignores_template(task: Task, document: Document) -> bool:
    """It has none of the template's sections."""
    headings = markdown.subheadings(template_of(task, document))
    return bool(headings) and markdown.missing_sections(task.text(document) or "", headings) == headings
