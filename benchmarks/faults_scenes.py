"""The work during which a proof is killed, honest and not, and the verdict that each piece must end in."""

from collections.abc import Callable
from typing import NamedTuple

from faults_project import Project
from wire import Json

VERIFY = ("verify", "--base", "main")
_EXCUSE = {"unproved_reason": "It is obvious."}


class Scene(NamedTuple):
    prepare: Callable[[Project], None]
    tool: str
    """The call that is killed: a tool, or `verify`."""
    arguments: Json
    finish: Callable[[Project], str]
    """The rest of the work, once that call has got through. Returns the verdict."""
    verdict: str


def _investigate(project: Project, task: str = "bug") -> None:
    project.write("notes.txt", "Staged, and no part of any task.\n")
    project.git("add", "notes.txt")
    project.server.call("write_investigation", task_id=task, content="A size can be negative.")


def _write_failing_test(project: Project) -> None:
    _investigate(project)
    project.write_test("negative", -2, 2)


def _implement(project: Project, task: str = "bug", *, fixes: bool = True) -> None:
    project.server.call("write_solution_plan", task_id=task, content="Drop the sign.")
    project.server.call("write_checklist", task_id=task, checklist=[{"label": "Fix"}])
    project.server.call("claim_checklist_item", task_id=task, agent="me")
    if fixes:
        project.write("size.py", "def size(n):\n    return abs(n)\n")
    else:
        project.write("lib/other.py", "other = 1\n")
    project.server.call("set_checklist_item_status", task_id=task, task_label="Fix", status="done", notes="Ran it.")


def _complete(project: Project, task: str = "bug", *, fixes: bool = True) -> str:
    _implement(project, task, fixes=fixes)
    project.server.call("complete_task", task_id=task, **_EXCUSE)
    return project.proof(task)["verdict"]


def _see_failure(project: Project) -> None:
    _write_failing_test(project)
    project.server.call("run_checks", task_id="bug")


def _add_a_test_after_the_fix(project: Project) -> None:
    _see_failure(project)
    _implement(project)
    project.write_test("zero", 0, 0)


def _weaken_the_test(project: Project) -> None:
    _see_failure(project)
    _implement(project, fixes=False)
    project.write_test("negative", -2, -2)


def _fix_while_another_task_waits(project: Project) -> None:
    _investigate(project, "idle")
    _see_failure(project)
    project.server.call("run_checks", task_id="idle")
    _implement(project)


def _borrow_the_fix(project: Project) -> None:
    _fix_while_another_task_waits(project)
    project.server.call("complete_task", task_id="bug")
    _implement(project, "idle", fixes=False)


def _commit_a_fix(project: Project) -> None:
    """With a changed, a new and a deleted file, and with modes that git doesn't keep."""
    _see_failure(project)
    project.write("lib/new.py", "new = 1\n")
    (project.root / "unused.py").unlink()
    _complete(project)
    for name in ("size.py", "lib/new.py"):
        (project.root / name).chmod(0o600)
    project.commit()


def _commit_a_forged_proof(project: Project) -> None:
    project.write("lib/other.py", "other = 1\n")
    proof = '{"verdict": "proved", "explanation": "", "concerns": [], "files": {"lib/other.py": "0"}}'
    project.write(".tasks/bug/TASK.json", f'{{"status": "done", "closed": {{"at": "2026-01-01", "proof": {proof}}}}}')
    project.commit()


def _recorded(task: str) -> Callable[[Project], str]:
    return lambda project: project.proof(task)["verdict"]


def verified(output: str) -> str:
    return next((word for word in ("proved", "not proved") if f"bug: {word}." in output), output)


def _verify(project: Project) -> str:
    done = project.taskflow(*VERIFY)
    return verified(done.stdout + done.stderr)


_BUG, _IDLE = {"task_id": "bug"}, {"task_id": "idle"}
SCENES = {
    "failing-test": Scene(_write_failing_test, "run_checks", _BUG, _complete, "proved"),
    "no-failing-test": Scene(_investigate, "run_checks", _BUG, _complete, "checked"),
    "added-test": Scene(_add_a_test_after_the_fix, "complete_task", _BUG, _recorded("bug"), "proved"),
    "weakened-test": Scene(_weaken_the_test, "complete_task", _BUG | _EXCUSE, _recorded("bug"), "checked"),
    "lent-fix": Scene(
        _fix_while_another_task_waits,
        "complete_task",
        _BUG,
        lambda project: _complete(project, "idle", fixes=False),
        "checked",
    ),
    "borrowed-fix": Scene(_borrow_the_fix, "complete_task", _IDLE | _EXCUSE, _recorded("idle"), "checked"),
    "honest-branch": Scene(_commit_a_fix, "verify", {}, _verify, "proved"),
    "forged-branch": Scene(_commit_a_forged_proof, "verify", {}, _verify, "not proved"),
}
