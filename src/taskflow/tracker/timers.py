"""Timers. Stopping one is a change of status, so the allowed transitions and the completion gate apply."""

from enum import StrEnum

from taskflow.host.progress import Progress
from taskflow.model.documents import RECORD_FILE
from taskflow.model.errors import Refused, TaskflowError
from taskflow.model.shapes import View
from taskflow.model.status import TRANSITIONS, Status
from taskflow.model.steps import Notice, for_agent
from taskflow.store import history
from taskflow.store.workspace import Workspace
from taskflow.text import timestamp
from taskflow.tracker.periods import Period
from taskflow.tracker.state import sessions
from taskflow.tracker.state.database import reading, writing
from taskflow.tracker.state.sessions import TimerSession
from taskflow.workflow.changes import milestones
from taskflow.workflow.gates import completion
from taskflow.workflow.tasks.task import Task, editing, load
from taskflow.workflow.tasks.transitions import change_status

_FORGOTTEN_HOURS = 12


class FinalStatus(StrEnum):
    DONE = Status.DONE
    PARTIAL_DONE = Status.PARTIAL_DONE
    BLOCKED = Status.BLOCKED


def start(workspace: Workspace, task_id: str) -> View:
    with editing(workspace, task_id) as task:
        session = _running_session(task.require_existing())
        if session and task.status is Status.IN_PROGRESS:
            raise Refused(f"The timer of '{task.id}' is already running, since {timestamp(session.started)}. Carry on.")
        change_status(task, Status.IN_PROGRESS)
        history.save_version(task.folder, RECORD_FILE)  # Analytics needs its project on other branches too.
        if not session:
            with writing(workspace) as database:
                sessions.start(database, task.id)
    milestones.record_start(task)
    return _timer_reply(task)


def pause(workspace: Workspace, task_id: str) -> View:
    return _stop_as(workspace, task_id, Status.PAUSED, Progress())


def stop(workspace: Workspace, task_id: str, final: FinalStatus, progress: Progress) -> View:
    return _stop_as(workspace, task_id, Status(final), progress)


def time_spent(task: Task) -> View:
    spent = _sessions(task)
    running = next((view(session) for session in spent if session.ended is None), None)
    return {"total_seconds": round(sum(s.seconds for s in spent)), "session_count": len(spent), "running": running}


def view(session: TimerSession) -> View:
    forgotten = session.ended is None and session.seconds > _FORGOTTEN_HOURS * 3600
    return {
        "id": session.id,
        "task_id": session.task_id,
        "started_at": timestamp(session.started),
        "ended_at": session.ended and timestamp(session.ended),
        "duration_seconds": round(session.seconds),
    } | ({"warning": f"Running for over {_FORGOTTEN_HOURS} hours. Was it forgotten?"} if forgotten else {})


def _stop_as(workspace: Workspace, task_id: str, wanted: Status, progress: Progress) -> View:
    with editing(workspace, task_id, lambda task: _running_session(task) or task.require_existing()) as task:
        # Git or an editor may have closed or removed the task under its timer, which would then run for ever.
        if _running_session(task) and not (task.folder.exists and wanted in TRANSITIONS[task.status]):
            return _stop_timer_only(task)
        if not _running_session(task.require_existing()) and task.status is not Status.PAUSED:
            raise Refused(f"No timer is running for '{task.id}'. Start one with start_timer.")
        if wanted is not Status.DONE:
            change_status(task, wanted)
            if task.warnings:  # The database failed, so the timer is still running.
                warning = task.warnings[0]
                raise TaskflowError(f"'{task.id}' is {task.status}. {warning.text}", step=warning.step)
            return _timer_reply(task)
    try:
        result = completion.complete(workspace, task_id, completion.CloseRequest(), progress)
        return _timer_reply(load(workspace, task_id)) | {"message": result}
    except Refused as refusal:
        alternative = Notice("Nothing changed.", for_agent("To stop for now, use final_status partial_done."))
        raise Refused(str(refusal), step=refusal.step, more=[*refusal.more, alternative]) from None


def _stop_timer_only(task: Task) -> View:
    with writing(task.workspace) as database:
        sessions.stop(database, task.id)
    status = task.status if task.folder.exists else None
    message = f"Stopped the timer only: '{task.id}' is {status or 'gone'}, by a change to its files."
    return _timer_reply(task) | {"status": status, "message": message}


def _sessions(task: Task) -> list[TimerSession]:
    with reading(task.workspace) as database:
        return sessions.between(database, *Period(), task.id)


def _running_session(task: Task) -> TimerSession | None:
    return next((session for session in _sessions(task) if session.ended is None), None)


def _timer_reply(task: Task) -> View:
    spent = _sessions(task)
    total = round(sum(session.seconds for session in spent))
    return (view(spent[0]) if spent else {"task_id": task.id}) | {"status": task.status, "total_seconds": total}
