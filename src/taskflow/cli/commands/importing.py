"""Importing plans from other tools."""

from dataclasses import replace
from pathlib import Path

import click

from taskflow.cli import terminal
from taskflow.cli.project import run_logged, with_workspace
from taskflow.importing import drafts, report, sources, storing
from taskflow.importing.drafts import Draft
from taskflow.importing.storing import Target, TargetChooser
from taskflow.model.errors import EXPECTED, InvalidInput
from taskflow.model.steps import Result
from taskflow.store.workspace import Workspace
from taskflow.text import count
from taskflow.wording import PersonWording
from taskflow.workflow.rules import advice
from taskflow.workflow.tasks.task import load


@click.command("import")
@click.argument("path")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and write nothing.")
@click.option("--id", "task_id", help="The id for a single plan; by default made from its name.")
@click.option("--skip-optional", is_flag=True, help="Leave out the open steps that are marked as optional.")
@with_workspace
def import_plans(workspace: Workspace, path: str, dry_run: bool, task_id: str | None, skip_optional: bool) -> None:
    """Turn spec-kit, OpenSpec, Kiro or Markdown plans into tasks.

    PATH is one plan's folder, one Markdown file with checkboxes, or a folder that holds several plans.
    """
    found = sources.find(Path(path))
    wording = PersonWording(workspace)
    if task_id and len(found.sources) > 1:
        raise InvalidInput(f"--id names one task, but {path} holds {len(found.sources)} plans. Name one of them.")
    workspace.config()  # A broken one would fail every plan in turn.
    targets = TargetChooser(workspace)
    skipped = failed = 0
    for source in found.sources:
        try:
            draft = drafts.read(workspace.root, source, skip_optional=skip_optional)
            target = targets.choose(draft, task_id)
            if target.earlier and not target.earlier.get("unfinished"):
                terminal.say(wording.describe(report.describe_repeat(_shown(source.path), draft, target)))
                skipped += 1
            else:
                _import(workspace, draft, target, dry_run=dry_run)
        except storing.AlreadyImported as cause:
            terminal.say(f"Skipped {_shown(source.path)}: {cause}")
            skipped += 1
        except BrokenPipeError:
            raise
        except EXPECTED as error:
            terminal.say(f"Error: {_shown(source.path)}: {wording.describe(error)}", err=True)
            failed += 1
    for archive in found.archives:
        terminal.say(f"Passed over the finished changes in {_shown(archive)}. To import them, name that folder.")
    if (total := len(found.sources)) > 1:
        imported = f"{total - skipped - failed} {'to import' if dry_run else 'imported'}"
        terminal.say(f"{count(total, 'plan')}: {imported}, {skipped} already imported, {failed} failed.")
    if failed:
        raise SystemExit(1)


def _import(workspace: Workspace, draft: Draft, target: Target, *, dry_run: bool) -> None:
    shown = _shown(draft.source.path)
    contents = storing.prepare(load(workspace, target.task_id), draft)
    result = report.describe_import("Would import" if dry_run else "Imported", shown, draft, target, contents)

    def change() -> Result:
        task = storing.store(workspace, target.task_id, draft, contents)
        return replace(advice.result(result.headline, task, result.warnings), details=result.details)

    if dry_run:
        terminal.say(PersonWording(workspace).describe(result))
    else:
        run_logged(workspace, change, starts_store=True, path=shown, task_id=target.task_id, dry_run=None)


def _shown(path: Path) -> str:
    here = Path.cwd().resolve()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
