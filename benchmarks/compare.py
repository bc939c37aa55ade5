"""Measure taskflow beside Backlog.md and a bare server, and print a Markdown table. Start it with benchmarks/run."""

import compileall
import itertools
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from job import Job
from subjects import Backlog, Taskflow, large_repository, start_bare
from waiting import longest_waits
from wire import Refusal, Server

from taskflow.host.temporary import temporary_folder
from taskflow.proof.copy import Copy
from taskflow.registry import open_workspace
from taskflow.workflow.changes.change import snapshots_of

Subject = Taskflow | Backlog
Work = Callable[[], object]
VERDICTS = {True: "yes", False: "**no**", None: ""}
TASKFLOW = str(Path(sys.executable).with_name("taskflow"))


class Row(NamedTuple):
    work: str
    ours: str
    against: str
    target: str
    met: bool | None
    """None for a figure that has no target."""


def ratio(work: str, ours: float, other: float, name: str, most: float | None, unit: str = "ms") -> Row:
    def figure(value: float) -> str:
        return f"{value:,.{1 if value < 20 else 0}f} {unit}"

    row = Row(work, figure(ours), f"{name} {figure(other)}", f"{ours / other:.2f} ×", None)
    return row._replace(target=f"{row.target} (≤ {most:g})", met=ours / other <= most) if most else row


def milliseconds(work: Work) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def medians(rounds: int, *measurements: Callable[[], float]) -> list[float]:
    """Interleaved, so that a busy moment hits all alike."""
    os.sync()  # Or the files just set up would be written out during the measurement.
    samples = [[measure() for measure in measurements] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def timed(rounds: int, *works: Work) -> list[float]:
    return medians(rounds, *(partial(milliseconds, work) for work in works))


def in_a_row(calls: int, work: Work) -> Callable[[], float]:
    """A server may go on working after its reply. That is left to end, so that it doesn't count against the other."""

    def measure() -> float:
        time.sleep(0.5)
        return statistics.median(milliseconds(work) for _ in range(calls))

    return measure


def adding(subject: Subject, server: Server) -> Work:
    """Each call adds to a checklist that has 5 to 19 items."""
    numbers = itertools.count()

    def add() -> None:
        task, item = divmod(next(numbers), 15)
        subject.add(server, task + 1, f"Added {item}")

    return add


def durable_add(folder: Path) -> Iterator[Row]:
    ours, peer = Taskflow(folder / "a", 10), Backlog(folder / "b", 10)
    with ours.start() as our_server, peer.start() as peer_server:
        times = medians(10, in_a_row(15, adding(ours, our_server)), in_a_row(15, adding(peer, peer_server)))
    assert ours.stored_items(10) == peer.stored_items(10) == 20
    yield ratio("Durable add to a checklist of up to 20 items", *times, peer.name, 0.15)


def contention(folder: Path) -> Iterator[Row]:
    def race(subject: Subject) -> tuple[int, int, float]:
        def add_fifty(number: int, server: Server) -> list[float | None]:
            def attempt(item: int) -> float | None:
                try:
                    return milliseconds(lambda: subject.add(server, 1, f"Writer {number} item {item}"))
                except Refusal:
                    return None

            return [attempt(item) for item in range(50)]

        with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
            servers = [stack.enter_context(subject.start()) for _ in range(4)]
            calls = [call for calls in pool.map(add_fifty, range(4), servers) for call in calls]
        return subject.stored_items(1), calls.count(None), max(filter(None, calls))

    stored, refused, slowest = race(Taskflow(folder / "a", 1, items=0))
    peer_stored, peer_refused, _ = race(Backlog(folder / "b", 1, items=0))
    yield Row(
        "4 servers add 50 items each to one checklist",
        f"{stored} stored, {refused} refused, slowest {slowest:.0f} ms",
        f"Backlog.md {peer_stored} stored, {peer_refused} refused",
        "200, none, ≤ 1 s",
        (stored, refused) == (200, 0) and slowest <= 1000,
    )


def waiting(folder: Path) -> Iterator[Row]:
    waits = longest_waits(folder / "a")
    tool = max(waits, key=waits.get)
    work = f"10,000 tasks: a write beside the largest calls of {len(waits)} tools"
    yield Row(work, f"slowest {waits[tool]:.0f} ms, beside `{tool}`", "", "≤ 1 s", waits[tool] <= 1000)


def listing(folder: Path) -> Iterator[Row]:
    ours, peer = Taskflow(folder / "a", 1_000), Backlog(folder / "b", 1_000)

    def first_call(subject: Subject) -> float:
        with subject.start() as server:
            server.request("tools/list", {})
            return milliseconds(lambda: subject.list(server))

    first = medians(7, partial(first_call, ours), partial(first_call, peer))
    with ours.start() as our_server, peer.start() as peer_server:
        assert ours.list(our_server).startswith("50 of 1000 tasks")
        rows = peer.list(peer_server).count("TASK-")
        warm = medians(5, in_a_row(5, partial(ours.list, our_server)), in_a_row(5, partial(peer.list, peer_server)))
    yield ratio("List 1,000 tasks, first call", *first, f"{peer.name} ({rows:,} rows)", 0.25)
    yield ratio("List 1,000 tasks, warm", *warm, f"{peer.name} ({rows:,} rows)", 0.25)


def starting(folder: Path) -> Iterator[Row]:
    ours, peer = Taskflow(folder / "a", 10), Backlog(folder / "b", 10)

    def until_tools(start: Callable[[], Server]) -> float:
        started = time.perf_counter()
        with start() as server:
            server.request("tools/list", {})
            return (time.perf_counter() - started) * 1000

    starts = (ours.start, partial(start_bare, folder), peer.start)
    our_time, bare_time, peer_time = medians(15, *(partial(until_tools, start) for start in starts))
    yield ratio("Start to the first `tools/list`", our_time, bare_time, f"{peer.name} {peer_time:.0f} ms; bare", 1.1)
    with ours.start() as our_server, start_bare(folder) as bare, peer.start() as peer_server:
        timed(10, adding(ours, our_server), partial(ours.list, our_server), partial(bare.call, "echo", text="hello"))
        our_server.call("write_investigation", task_id="new", content="# New\n\nText.\n")
        our_server.call("write_checklist", task_id="task-2", checklist=[{"label": "Step", "status": "pending"}])
        yield ratio("Memory after a few calls", our_server.memory_mib(), bare.memory_mib(), "bare", 1.25, "MiB")
        size, peer_size = (
            len(json.dumps(server.request("tools/list", {}), separators=(",", ":"), ensure_ascii=False).encode())
            for server in (our_server, peer_server)
        )
    yield Row("Default `tools/list`", f"{size:,} bytes", f"{peer.name} {peer_size:,} bytes", "≤ 8,500", size <= 8_500)


def scaling(folder: Path) -> Iterator[Row]:
    large, small = Taskflow(folder / "a", 10_000), Taskflow(folder / "b", 1_000)
    log = large.folder / ".tasks/tool_actions.log"
    log.write_bytes(log.read_bytes() * (49_500_000 // log.stat().st_size))  # Just short of rolling over.
    with large.start() as on_large, small.start() as on_small:

        def compare(work: str, rounds: int, most: float | None, make: Callable[[Server], Work]) -> Row:
            return ratio(f"10,000 tasks: {work}", *timed(rounds, make(on_large), make(on_small)), "1,000 tasks", most)

        def completing(server: Server) -> Work:
            numbers = iter(range(100, 200))
            for number in range(100, 111):
                server.call("write_checklist", task_id=f"task-{number}", checklist=[{"label": "A", "status": "done"}])
            return lambda: server.call("complete_task", task_id=f"task-{next(numbers)}")

        def creating(server: Server) -> Work:
            numbers = itertools.count()
            return lambda: server.call(
                "write_investigation", task_id=f"new-{next(numbers)}", content="# New\n\nText.\n"
            )

        yield compare("list", 11, 12, lambda server: partial(server.call, "list_tasks"))
        yield compare("search", 5, 12, lambda server: partial(server.call, "search_tasks", query="session expires"))
        yield compare("add an item, with a 50 MB log", 101, 1.5, lambda server: adding(large, server))
        yield compare("resume a task", 101, 1.5, lambda server: partial(server.call, "resume_task", task_id="task-50"))
        yield compare("start a task", 21, None, creating)
        yield compare("complete a task", 11, None, completing)
        memory = on_large.memory_mib()
    yield Row("10,000 tasks: memory", f"{memory:.0f} MiB", "", "≤ 150", memory <= 150)


def searching(folder: Path) -> Iterator[Row]:
    subject = Taskflow(folder / "a", 10_000)
    queries = {"exact": "session expires", "partial": "expired sessions reject requests"}
    with subject.start() as server:
        exact, near = (partial(server.call, "search_tasks", query=query) for query in queries.values())
        subject.list(server)
        first = {"exact": milliseconds(exact), "partial": milliseconds(near)}
        assert "of 10000 tasks" in exact()
        assert near().startswith("0 tasks\nPartial matches:")
        listed, *times = timed(11, partial(subject.list, server), exact, near)
        (subject.folder / ".tasks/task-7/INVESTIGATION.md").write_text("# Reversing crashes", encoding="utf-8")
        assert all("task-7 " in server.call("search_tasks", query=query) for query in ("reversing", "reversed crash"))
        memory = server.memory_mib()
    for kind, warm in zip(queries, times, strict=True):
        row = ratio(f"10,000 tasks: warm search, {kind} matches", warm, listed, "`list_tasks`", 2)
        yield row._replace(ours=f"{row.ours} (first {first[kind]:,.0f} ms)")
    yield Row("10,000 tasks: memory after both searches", f"{memory:.0f} MiB", "", "≤ 150", memory <= 150)


def snapshot(folder: Path) -> Iterator[Row]:
    project, numbers = large_repository(folder / "a", 50_000), itertools.count()
    workspace = open_workspace(project, project)
    status = partial(subprocess.run, ["git", "status"], cwd=project, check=True, capture_output=True)

    def after_edits(work: Work) -> float:
        for name in (*(f"part-{part}/file-0.py" for part in range(10)), "untracked.py"):
            (project / name).write_text(f"edit = {next(numbers)}\n", encoding="utf-8")
        return milliseconds(work)

    def take() -> str:
        return snapshots_of(workspace, project).take()

    status()
    os.sync()
    first = after_edits(take)
    times = medians(21, partial(after_edits, take), partial(after_edits, status))
    assert len(snapshots_of(workspace, project).compare(snapshots_of(workspace, project).head_commit(), take())) == 11
    row = ratio("50,000 files: a snapshot of the work tree", *times, "`git status`", 2)
    yield row._replace(ours=f"{row.ours} (first {first:,.0f} ms)")


def copying(folder: Path) -> Iterator[Row]:
    project = large_repository(folder / "a", 50_000)
    for package in (project / f"node_modules/package-{number}" for number in range(1_000)):
        package.mkdir(parents=True)
        for number in range(25):
            (package / f"{number}.js").write_bytes(bytes(20_000))
    snapshots = snapshots_of(open_workspace(project, project), project)
    head = snapshots.take()

    def copy() -> None:
        with temporary_folder() as scratch:
            assert (Copy(snapshots, head, scratch).root / "node_modules/package-0/0.js").exists()

    (taken,) = timed(3, copy)
    work = "50,000 files and 500 MB of dependencies: make and remove the proof's copy"
    yield Row(work, f"{taken / 1000:.1f} s", "", "≤ 30 s", taken <= 30_000)


def job(folder: Path) -> Iterator[Row]:
    replies = Job(folder / "a").run()
    size = sum(reply.size for reply in replies)
    yield Row("A small fix by sub-agents: replies", f"{size:,} bytes", "", "≤ 28,000", size <= 28_000)
    yield Row("A small fix by sub-agents: calls", str(len(replies)), "", "≤ 26", len(replies) <= 26)


def board(folder: Path) -> Iterator[Row]:
    project, numbers = Taskflow(folder / "a", 10_000).folder, itertools.count()
    command, environment = [TASKFLOW, "board", "--no-open", "--port", "0"], {"TASKFLOW_BOARD_TOKEN": "benchmark"}
    os.sync()
    with subprocess.Popen(
        command, cwd=project, env=os.environ | environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            address = process.stdout.readline().split()[-1].partition("/?")[0]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            direct.addheaders = [("Authorization", "Bearer benchmark")]
            page = milliseconds(lambda: direct.open(address).read())
            with direct.open(f"{address}/events") as events:

                def edit_until_told() -> None:
                    title = f"Edit {next(numbers)}"
                    (project / ".tasks/task-1/INVESTIGATION.md").write_text(f"# {title}", encoding="utf-8")
                    next(line for line in events if title.encode() in line)

                (latency,) = medians(7, in_a_row(1, edit_until_told))
        finally:
            process.terminate()
    yield Row("10,000 tasks: the board's first page", f"{page:.0f} ms", "", "≤ 1 s", page <= 1000)
    yield Row("10,000 tasks: from saving a file to its event", f"{latency:.0f} ms", "", "≤ 1 s", latency <= 1000)


def commands(folder: Path) -> Iterator[Row]:
    project = Taskflow(folder / "a", 100).folder

    def run(*command: str, stdin: str = "") -> str:
        return subprocess.run(command, cwd=project, input=stdin, text=True, capture_output=True, check=True).stdout

    def hook(event: str, session: str = "one", **fields: object) -> str:
        return run(TASKFLOW, "hook", stdin=json.dumps({"hook_event_name": event, "session_id": session, **fields}))

    run(TASKFLOW, "init")
    sessions = map(str, itertools.count())
    writing = {"tool_name": "mcp__taskflow__write_checklist", "tool_input": {"task_id": "task-1"}}
    plan = (project / ".tasks/task-1/SOLUTION_PLAN.md").read_text(encoding="utf-8")
    hook("PostToolUse", **writing)
    assert "task-1" in hook("SessionStart")
    events = {
        "a start": partial(hook, "SessionStart", "new"),
        "a prompt": partial(hook, "UserPromptSubmit", prompt="Go on."),
        "an edit": partial(hook, "PreToolUse", tool_name="Edit", tool_input={"file_path": "app.py"}),
        "before a call": partial(hook, "PreToolUse", **writing, agent_type="architect", tool_use_id="call"),
        "after a call": lambda: hook("PostToolUse", next(sessions), **writing),
        "a permission": partial(hook, "PermissionRequest", **writing, permission_mode="plan"),
        "a plan offered": partial(hook, "PermissionRequest", tool_name="ExitPlanMode"),
        "a plan accepted": partial(hook, "PostToolUse", tool_name="ExitPlanMode", tool_response={"plan": plan}),
        "a stop": partial(hook, "Stop"),
        "a sub-agent's stop": partial(hook, "SubagentStop", agent_type="implementer", agent_id="one"),
    }
    bare, listing = partial(run, sys.executable, "-c", "pass"), partial(run, TASKFLOW, "list")
    floor, listed, *times = timed(21, bare, listing, *events.values())
    by_event = dict(zip(events, times, strict=True))
    accepted, slowest = by_event.pop("a plan accepted"), max(by_event, key=by_event.get)
    work = f"A hook, the slowest of {len(by_event)} events: {slowest}"
    yield ratio(work, by_event[slowest], floor, "`python -c pass`", 12)
    yield ratio("The hook that stores an accepted plan", accepted, floor, "`python -c pass`", 12)
    yield ratio("`taskflow list` on 100 tasks", listed, floor, "`python -c pass`", 20)


PARTS = {
    part.__name__: part
    for part in (
        durable_add,
        contention,
        waiting,
        listing,
        starting,
        scaling,
        searching,
        snapshot,
        copying,
        job,
        board,
        commands,
    )
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(PARTS):
        sys.exit(f"Unknown part {unknown.pop()}. Choose from: {', '.join(PARTS)}.")
    # An installed package has its bytecode. Where PYTHONDONTWRITEBYTECODE is set, a checkout wouldn't.
    compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=2)
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | taskflow | Against | Ratio (target) | Met |\n| --- | --- | --- | --- | --- |")
    for name in names or PARTS:
        # Not in /tmp, which may be memory, where syncing is free.
        with tempfile.TemporaryDirectory(prefix=".run-", dir=Path(__file__).parent) as folder:
            os.environ["TASKFLOW_HOME"] = folder
            for row in PARTS[name](Path(folder).resolve()):
                print(f"| {' | '.join(row[:-1])} | {VERDICTS[row.met]} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
