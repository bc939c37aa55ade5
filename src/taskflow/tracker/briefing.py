"""What an agent should know at the start of a conversation."""

import re
from collections import Counter
from collections.abc import Collection
from importlib.resources import files

from taskflow.model.shapes import View
from taskflow.model.status import TRANSITIONS, Status
from taskflow.store.workspace import Workspace
from taskflow.tracker import analytics, projects
from taskflow.tracker.state import messages, notifications
from taskflow.tracker.state.database import DatabaseUnavailable, reading
from taskflow.workflow.tasks.catalog import Catalog


def briefing(workspace: Workspace, tools: Collection[str]) -> View:
    guidance = _guidance(tools)
    statuses = Counter(task.status for task in Catalog(workspace).tasks)
    counts = {
        "projects": len(projects.overview(workspace, [])),
        "tasks": statuses.total(),
        "in_progress_tasks": statuses[Status.IN_PROGRESS],
        "blocked_tasks": statuses[Status.BLOCKED],
        **_local_counts(workspace),
    }
    return {**guidance, "role": " ".join(guidance["role"]), "transitions": TRANSITIONS, "context": counts}


def _local_counts(workspace: Workspace) -> View:
    try:
        with reading(workspace) as database:
            return {
                "unread_notifications": notifications.latest(database, unread_only=True, limit=1).total,
                "pending_questions": messages.latest(database, pending_only=True, limit=1).total,
                "running_timers": analytics.running_timers(workspace),
            }
    except DatabaseUnavailable as error:
        return {"problem": error}


def _guidance(tools: Collection[str]) -> dict[str, list[str]]:
    """The lines under each heading, without those that name a tool that is switched off."""
    text = files("taskflow.tracker").joinpath("instructions.md").read_text(encoding="utf-8")
    sections = (section.strip().splitlines() for section in text.split("# ")[1:])
    return {
        heading: [line for line in lines if all(name in tools for name in re.findall(r"`(\w+)`", line))]
        for heading, *lines in sections
    }
