"""The tags that ask for work, and their order."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from taskflow.model.errors import InvalidInput
from taskflow.refine.record import CODE_TAG
from taskflow.text import caseless_key, loose_key, one_line, quote_list

_PERSONA = re.compile(r"\s*think[\s_-]*like(?:[\s_:-]+(.*))?", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Job:
    tag: str
    prompt: str | None
    purpose: str
    tool: str | None = "add_comment"
    argument: str | None = "comment"

    def matching_tags(self, tags: Iterable[str]) -> list[str]:
        return [tag for tag in tags if loose_key(tag) == loose_key(self.tag)]


REWRITE = Job("rewrite", "rewrite_task", "Rewrite a task's description clearly.", "update_task", "description")
CODE = Job(CODE_TAG, "prepare_for_coding", "Take a task into investigation, plan and implementation.", None, None)
CONFIRM = Job("confirm", "confirm_implementation", "Verify that a task was really implemented.")
JOBS = (
    Job("interrogate", "interrogate_task", "Ask the questions that a task leaves open."),
    REWRITE,
    Job("estimate", "estimate_task", "Estimate a task's effort, and the refactoring that it needs."),
    Job("expand", "expand_task", "Add the technical detail that makes a task implementable."),
    Job("critique", "critique_task", "Find a task's risks and gaps, and suggest improvements."),
    Job("user stories", "generate_user_stories", "Write a task's user stories.", "update_task", "append_description"),
    Job("to-do", None, "Put a task on the agent's own list.", "update_task", None),
    CODE,
    CONFIRM,
)


def jobs_in(tags: Iterable[str]) -> list[Job]:
    present = set(map(loose_key, tags))
    return [job for job in JOBS if loose_key(job.tag) in present]


def persona_tags(tags: Iterable[str]) -> list[str]:
    return [tag for tag in tags if (match := _PERSONA.fullmatch(tag)) and match[1]]


def persona(tags: Iterable[str]) -> str | None:
    names = (match[1] for tag in tags if (match := _PERSONA.fullmatch(tag)) and match[1])
    return one_line(" and ".join(names), 200) or None


def requests_work(tags: list[str]) -> bool:
    return bool(jobs_in(tags) or persona_tags(tags))


def check_filter(only: str | None) -> None:
    if only and not (_PERSONA.fullmatch(only) or jobs_in([only])):
        known = ", ".join(job.tag for job in JOBS)
        raise InvalidInput(f"Unknown tag {quote_list([only])}. Use one of: think like X, {known}.")


def select_jobs(tags: list[str], only: str | None) -> list[Job]:
    """The jobs to do, under a filter. A persona as the filter selects all jobs of the tasks that have it."""
    jobs = jobs_in(tags)
    if not only:
        return jobs
    if _PERSONA.fullmatch(only):
        return jobs if any(loose_key(tag).startswith(loose_key(only)) for tag in persona_tags(tags)) else []
    return [job for job in jobs if job.matching_tags([only])]


def to_remove(tags: list[str], named: Iterable[str]) -> list[str]:
    """The tags that are meant, as spelt on the task. A persona goes with the last job."""
    keys = set(map(_removal_key, named))
    removed = [tag for tag in tags if _removal_key(tag) in keys]
    kept = [tag for tag in tags if tag not in removed]
    return removed + persona_tags(kept) if jobs_in(removed) and not jobs_in(kept) else removed


def _removal_key(tag: str) -> str:
    """Spacing and hyphens don't matter in our own tags. In others they do: `v1-2` is not `v12`."""
    return loose_key(tag) if requests_work([tag]) else caseless_key(tag).strip()
