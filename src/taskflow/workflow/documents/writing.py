"""Writing, reading, editing and confirming a task's documents."""

import json
from dataclasses import replace
from functools import cache, partial

from taskflow.model import item_details, limits
from taskflow.model.documents import Document
from taskflow.model.errors import Deferred, InvalidInput, NotFound, Refused
from taskflow.model.shapes import dump_json
from taskflow.model.status import Status
from taskflow.model.steps import Action, Notice, Result, Step
from taskflow.store import files, folders
from taskflow.store.workspace import Workspace
from taskflow.text import closest_matches, diffs, markdown, normalize_text, quote_list
from taskflow.workflow.changes import cited_files, milestones, work_trees
from taskflow.workflow.checklists import definition_of_done, items, proposals, removals
from taskflow.workflow.documents import flags
from taskflow.workflow.rules import advice, blockers, citations, staleness, templates
from taskflow.workflow.rules.blockers import Work
from taskflow.workflow.tasks import recent
from taskflow.workflow.tasks.feature import features_of
from taskflow.workflow.tasks.task import Task, editing, load
from taskflow.workflow.tasks.transitions import reopen_for_new_work

_SHORTEST_LOSS = 50  # Characters. Replacing a few words is an ordinary revision.
_SHARE_OF_A_REVISION = 0.5  # A write that keeps less of the old text may be another agent's, under the same id.


def read(workspace: Workspace, task_id: str, document: Document) -> str:
    task = load(workspace, task_id)
    if document is not Document.CHECKLIST:
        return task.require_text(document)
    return _as_json(task, item_details.joined(task.require_items(), task.details))


def _as_json(task: Task, entries: object) -> str:
    """The checklist's own text, where that says the same."""
    text = normalize_text(task.require_text(Document.CHECKLIST))
    return text if json.loads(text) == entries else dump_json(entries)


def read_file(workspace: Workspace, task_id: str, file: str) -> str:
    if document := next((document for document in Document if document.file == file), None):
        if document is not Document.CHECKLIST:
            return read(workspace, task_id, document)
        return _as_json(task := load(workspace, task_id), task.require_items())
    folder = load(workspace, task_id).require_existing().folder
    if (text := folder.read(file)) is None:
        there = quote_list([*sorted(folder.present), *folder.attachments], 15)
        raise NotFound(f"{quote_list([file])} not found for task '{folder.id}'. It has {there}.")
    return text


def write(workspace: Workspace, task_id: str, document: Document, content: str | None, variant: str = "") -> Result:
    """Write the investigation or the plan. Blank content never replaces what somebody has written.

    `variant` names the subfolder of `_templates` that the task follows from now on.
    """
    variant = variant and templates.require_variant(workspace, variant)
    is_blank = not (content and content.strip())
    with editing(workspace, task_id, partial(prepare, document)) as task:
        blockers.require_writable(task, document)
        if is_blank and task.has(document) and not (variant and templates.is_untouched(task, document)):
            _choose_variant(task, variant)
            return _kept(task, document)
        old = "" if templates.is_untouched(task, document) else task.text(document) or ""
        new = templates.starting_text(task, variant, document, content) if is_blank else content or ""
        is_new, is_begun = not task.folder.exists, task.has_documents
        save_text(task, document, new)
        _choose_variant(task, variant)
        staleness.mark_current(task, document)
    if not is_begun:
        milestones.record_start(task, reset=is_new)
    warnings = _after_writing(task, document)
    if len(old) >= _SHORTEST_LOSS and markdown.has_text(old) and diffs.share_kept(old, new) < _SHARE_OF_A_REVISION:
        warnings.insert(0, Notice("This replaced most of the earlier text.", Step(Action.RESTORE, task.id, document)))
    return advice.result(f"Wrote {task.folder.display_path(document.file)}", task, warnings)


def write_checklist(workspace: Workspace, task_id: str, entries: list[object] | None) -> Result:
    document = Document.CHECKLIST
    limits.require_within(len(json.dumps(entries, ensure_ascii=False)), limits.FILE_BYTES, document.file)
    validated = cache(lambda: item_details.split(entries or []))

    def only_lacks_approval(task: Task) -> bool:
        found = blockers.find(task, Work.WRITE_CHECKLIST) if entries and task.has(Document.PLAN) else []
        return bool(found) and all(map(blockers.is_approval, found))

    def prepare_items(task: Task) -> None:
        if not only_lacks_approval(task):
            prepare(document, task)
        validated()

    with editing(workspace, task_id, prepare_items) as task:
        if only_lacks_approval(task):
            proposals.save_proposal(task, *validated())
            fact, step = blockers.find(task, Work.WRITE_CHECKLIST)[0]
            kept = "Your steps are kept as a proposal, which approving this plan installs."
            raise Deferred(f"Cannot write {document.file}. {fact} {kept}", step=step)
        blockers.require_writable(task, document)
        if entries is None and task.has(document):
            return _kept(task, document)
        had_items = bool(task.items) or document.file in task.problems
        new, details = validated()
        warnings = items.replace_all(task, items.without_old_notes(task.items, new), details)
        staleness.mark_current(task, document)
        proposals.discard(task)
    items.after_change(task, was_empty=not had_items)
    result = advice.result(f"Wrote {task.folder.display_path(document.file)}", task, warnings)
    return result if had_items or not task.items else replace(result, details=definition_of_done.announcement(task))


def edit(workspace: Workspace, task_id: str, document: Document, old_text: str, new_text: str) -> Result:
    if document is Document.CHECKLIST:
        raise InvalidInput("The checklist is not edited as text.", step=Step(Action.USE_TOOLS))
    limits.require_within(len(old_text), limits.FILE_BYTES, "old_text")

    def edited(task: Task) -> str:
        text = task.require_text(document)
        blockers.require_writable(task, document)
        return _replace_passage(text, old_text, new_text, document)

    with editing(workspace, task_id, edited) as task:
        save_text(task, document, edited(task))
        staleness.mark_current(task, document)
    return advice.result(f"Edited {task.folder.display_path(document.file)}", task, _after_writing(task, document))


def confirm(workspace: Workspace, task_id: str, document: Document, reviewed_fingerprint: str | None = None) -> Result:
    """Record that a document still holds against what it rests on: its upstream document, or the cited code.

    `reviewed_fingerprint` is the `doubts.fingerprint_of` what the person read, where the face knows it.
    """

    def require_valid(task: Task) -> None:
        task.require_items() if document is Document.CHECKLIST else task.require_text(document)
        for each in filter(None, (document.upstream, document)):
            blockers.require_merged(task, each, f"confirm {document.file}")
        if document is Document.CHECKLIST:
            removals.prefetch(task)

    with editing(workspace, task_id, require_valid) as task:
        require_valid(task)
        if reviewed_fingerprint is not None and reviewed_fingerprint != flags.confirmation_fingerprint(task, document):
            raise Refused("The documents have changed since you opened them. Read the new text first.")
        if document is Document.CHECKLIST:
            removals.record_removed(task, task.items)
        flags.clear(task, document)
        staleness.mark_current(task, document)
    basis = document.upstream.file if document.upstream else "the files that it cites"
    headline = f"Confirmed {task.folder.display_path(document.file)} against {basis}"
    return advice.result(headline, task, _record_citations(task, document))


def prepare(document: Document, task: Task) -> None:
    """Do what is slow about replacing a document, before the lock is taken."""
    blockers.require_writable(task, document)
    templates.is_untouched(task, document)
    if document is Document.CHECKLIST:
        removals.prefetch(task)


def save_text(task: Task, document: Document, text: str, written_against: str | None = None) -> None:
    """Replace the investigation or the plan, without claiming that it is up to date.

    `written_against` is the fingerprint of an earlier upstream text, if the new text was written against that.
    """
    files.require_storable(text, document.file)
    if not task.folder.exists:
        folders.check_new(task.folder)
    if task.status is Status.DONE and not task.has_documents:
        reopen_for_new_work(task)  # It was closed as small work, and has turned out to be more.
    staleness.save_version_metadata(task, document)
    staleness.backfill_downstream(task, document, text)
    if written_against:
        staleness.set_written_against(task, document, written_against)
    task.save_document(document, text)
    flags.clear(task, document)


def announce_plan(task: Task, document: Document) -> None:
    if document is Document.PLAN and any(map(blockers.is_approval, blockers.find(task, Work.ANY))):
        for feature in features_of(task.workspace):
            feature.on_approval_needed(task)


def _choose_variant(task: Task, variant: str) -> None:
    if variant:
        task.save_record(task.record | {"template": variant})


def _after_writing(task: Task, document: Document) -> list[Notice]:
    recent.mark_recent(task)
    if templates.is_untouched(task, document):  # There is nothing to approve yet, and its examples are no citations.
        return advice.empty_document_warnings(task, document)
    announce_plan(task, document)
    warnings = _record_citations(task, document) + advice.empty_document_warnings(task, document)
    if untouched := templates.untouched_sections(task, document):
        warnings.append(Notice(f"These sections hold only the template's words: {quote_list(untouched, 20)}."))
    return warnings


def _record_citations(task: Task, document: Document) -> list[Notice]:
    """Call this with no lock held: it reads every cited file."""
    if document is not Document.INVESTIGATION:
        return []
    text = task.require_text(document)
    findings = citations.check(work_trees.choose(task).root, text)
    if findings.fingerprints != task.record.get("cited_files", {}):
        with editing(task.workspace, task.id, lambda _: None) as latest:
            if latest.text(document) == text:  # Otherwise the later writer records its own.
                latest.save_record(latest.record | {"cited_files": findings.fingerprints})
            task.record = latest.record
    cited_files.record_confirmed(task)
    return [Notice(warning) for warning in findings.warnings]


def _kept(task: Task, document: Document) -> Result:
    return advice.result(f"Kept {task.folder.display_path(document.file)} as it is, since no content was given", task)


def _replace_passage(text: str, old: str, new: str, document: Document) -> str:
    if not old:
        raise InvalidInput("old_text is empty. Give the passage to replace; to add text, include the line before it.")
    # Models send \n, whatever the file has.
    if "\r\n" in text and (old not in text or text.count("\n") == text.count("\r\n")):
        old, new = (passage.replace("\r\n", "\n").replace("\n", "\r\n") for passage in (old, new))
    first = text.find(old)
    if first < 0:
        near = closest_matches(old.strip().partition("\n")[0], text.splitlines()[:5_000])
        hint = f" Closest lines: {quote_list(near)}." if near else ""
        raise InvalidInput(
            f"old_text not found in {document.file}.{hint} Copy it exactly.", step=Step(Action.READ, document=document)
        )
    if (second := text.find(old, first + 1)) >= 0:
        lines = " and ".join(str(text.count("\n", 0, start) + 1) for start in (first, second))
        raise InvalidInput(
            f"old_text occurs {max(text.count(old), 2)} times in {document.file}, first on lines {lines}. "
            "Include more of the text around it, so that it is unique."
        )
    return text[:first] + new + text[first + len(old) :]
