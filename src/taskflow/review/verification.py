"""What `taskflow verify` has found: for a terminal, for a comment, for programs, and for GitHub Actions."""

import textwrap
from collections.abc import Iterator

from taskflow.model.proof import BlockState, ConcernKind, Proof, Verdict, extent
from taskflow.model.shapes import View
from taskflow.review import evidence
from taskflow.review.evidence import code, fenced, inline
from taskflow.text import count, quote_list, timestamp
from taskflow.workflow.finding import views
from taskflow.workflow.proving import checks
from taskflow.workflow.proving.replay import Verification

_MOST_ANNOTATIONS = 10  # GitHub shows no more of each level for one step.


def text(found: Verification, *, requires_proof: bool) -> str:
    lines = [
        line for each in found.outcomes for line in ([each.headline] if each.passed else [each.headline, each.details])
    ]
    lines += [checks.describe_skipped(found.skipped)] if found.skipped else []
    lines += [f"The branch: {evidence.headline(found.proof)}", *_indented(found.proof)]
    for task in found.tasks:
        lines.append(f"Task {task.id}: {evidence.headline(task.proof)}")
        # With one task, nearly all has just been said of the branch.
        said = _indented(found.proof) if len(found.tasks) == 1 else []
        lines += (line for line in _indented(task.proof) if line not in said)
        lines += (f"  {remark}" for remark in _remarks(task.proof, task.recorded))
    lines += (f"Warning: {warning}" for warning in _warnings(found))
    return "\n".join([*lines, conclusion(found, requires_proof=requires_proof)])


def markdown(found: Verification, *, requires_proof: bool) -> str:
    blocks = [f"## {inline(conclusion(found, requires_proof=requires_proof), 400)}"]
    for outcome in (each for each in found.outcomes if not each.passed):
        blocks += [inline(outcome.headline, 400), fenced(outcome.details)]
    blocks += [evidence.markdown(found.proof), *(f"**Warning:** {inline(each, 900)}" for each in _warnings(found))]
    for task in found.tasks:
        is_same = _is_like_the_branch(task.proof, found)
        blocks += [f"### Task {code(task.id)}", "As the branch." if is_same else evidence.markdown(task.proof)]
        blocks += (inline(remark, 400) for remark in _remarks(task.proof, task.recorded))
        blocks += [f"**The agent's summary:** {inline(task.summary, 2_000)}"] if task.summary else []
        blocks += ["\n".join(f"- {inline(note, 1_000)}" for note in task.notes[:30])] if task.notes else []
    return "\n\n".join(blocks)


def data(found: Verification) -> View:
    now = timestamp()
    return {
        "proof": views.proof(found.proof, now),
        "tasks": [{"id": task.id, "proof": views.proof(task.proof, now)} for task in found.tasks],
        "checks": [{"name": each.name, "passed": each.passed, "result": each.headline} for each in found.outcomes],
        "base": found.base,
        "commit": found.commit,
        "uncommitted_changes": found.is_uncommitted,
        "warnings": list(_warnings(found)),
    }


def annotations(found: Verification) -> Iterator[str]:
    """As workflow commands. Paths count from the top of the repository."""
    weakened = (each for each in found.proof["concerns"] if each["kind"] == ConcernKind.TESTS_WEAKENED)
    for test in [test for each in weakened for test in each.get("tests", [])][:_MOST_ANNOTATIONS]:
        message = f"As it was, {test['id']} fails:\n{test['failure']}"
        yield _command("error", message, file=found.prefix + test["file"], title="Test weakened")
    untested = [block for block in found.proof.get("blocks", []) if block["state"] is BlockState.UNTESTED]
    for block in untested[:_MOST_ANNOTATIONS]:
        place = {"file": found.prefix + block["path"], "line": str(block["start"]), "endLine": str(block["end"])}
        yield _command("warning", "No test runs these lines.", **place, title="Untested change")


def conclusion(found: Verification, *, requires_proof: bool) -> str:
    uncommitted = " with uncommitted changes" if found.is_uncommitted else ""
    subject = f"{found.commit[:12]}{uncommitted} against {found.base[:12]}"
    if objection := found.objection(requires_proof=requires_proof):
        return f"Not verified: {subject}; {objection}."
    if not (found.outcomes and found.proof["files"]):
        return f"Not judged: {subject}."
    is_proved = all(proof["verdict"] is Verdict.PROVED for proof in (found.proof, *(t.proof for t in found.tasks)))
    is_weakened = any(each["kind"] == ConcernKind.TESTS_WEAKENED for each in found.proof["concerns"])
    remarks = [subject, "tests were weakened, with a reason" if is_weakened else extent(found.proof)]
    remarks += [f"{count(len(found.open_tasks), 'task')} still open"] if found.open_tasks else []
    return f"{'Verified' if is_proved else 'Accepted without a proof'}: {'; '.join(filter(None, remarks))}."


def _indented(proof: Proof) -> list[str]:
    return [textwrap.indent(line, "  ") for line in evidence.lines(proof)]


def _is_like_the_branch(proof: Proof, found: Verification) -> bool:
    return [proof["verdict"], *evidence.lines(proof)] == [found.proof["verdict"], *evidence.lines(found.proof)]


def _remarks(proof: Proof, recorded: Proof | None) -> Iterator[str]:
    if proof["verdict"] is not Verdict.PROVED and not proof.get("unproved_reason"):
        yield "No reason is recorded."
    if recorded and recorded["verdict"] is not proof["verdict"]:
        yield f"Its recorded verdict is different: {recorded['verdict']}."
    elif recorded and "tests" in recorded:
        ids, recorded_ids = ({test["id"] for test in each.get("tests", [])} for each in (proof, recorded))
        if missing := sorted(recorded_ids - ids):
            yield f"Its record also names {quote_list(missing, 3)}, which prove nothing here."


def _warnings(found: Verification) -> Iterator[str]:
    if found.changes_config:
        yield "The branch changes .tasks/config.toml, which names the checks and the test files. Read that change."
    if found.open_tasks:
        yield f"These tasks are still open, so nothing is proved of them: {quote_list(found.open_tasks, 20)}."
    if any(outcome.missing_program for outcome in found.outcomes):
        yield "Install the project's dependencies here, or activate their environment, and run this again."
    if found.is_weakened_without_reason:
        yield "If those tests had to change, say why in a commit's trailer: `Tests-Revised: REASON`."


def _command(level: str, message: str, **properties: str) -> str:
    def escaped(value: str, more: str = "") -> str:
        return "".join(f"%{ord(each):02X}" if each in f"%\r\n{more}" else each for each in value)

    listed = ",".join(f"{name}={escaped(value, ':,')}" for name, value in properties.items())
    return f"::{level} {listed}::{escaped(message)}"
