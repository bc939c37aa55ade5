"""What a task needs from the person before agents can go on."""

from taskflow.host import trust
from taskflow.model.status import Status
from taskflow.model.steps import Action
from taskflow.workflow.feature import features_of
from taskflow.workflow.gates import blockers, runs
from taskflow.workflow.gates.blockers import Work
from taskflow.workflow.tasks.task import Task


def needs_approval(task: Task) -> bool:
    steps = (blocker.step for blocker in blockers.find(task, Work.ANY))
    return any(step and step.action is Action.APPROVE for step in steps)


def waits_for_person(task: Task) -> bool:
    return bool(
        task.status in (Status.BLOCKED, Status.PAUSED)
        or needs_approval(task)
        or runs.request(task)
        or runs.cancellation(task)
        or any(feature.awaits_answer(task) for feature in features_of(task.workspace))
    )


def needs_trust(task: Task) -> bool:
    return bool(task.config.checks and trust.untrusted(task.workspace, task.config.checks))
