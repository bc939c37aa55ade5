"""Kill servers while they, the command line and the board write to one store. Exit 1 if anything was lost."""

import argparse
import compileall
import http.client
import itertools
import json
import math
import os
import random
import re
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import faults_gated as gated
import faults_ledger as ledger
import faults_stories as stories
from faults_stories import Step, Story
from wire import Gone, Refusal, Server

Send = Callable[[Step], str]
TASKFLOW = str(Path(sys.executable).with_name("taskflow"))
LOCKS = Path("/proc/locks")
MOST_SECONDS = 900
MOST_STORIES_OF_A_PERSON = 300
GATED_SHARE = 0.15  # Of the servers and the kills.
# All that `git status` may show.
TRACKED = re.compile(
    r"\.tasks/(\.gitignore|config\.toml|_projects/[\w-]+\.json|(_notes|_queues/\w+)/[\w-]+\.md"
    r"|[\w/-]+/((INVESTIGATION|SOLUTION_PLAN|COMMENTS)\.md|(CHECKLIST|TASK)\.json))"
)


class Run:
    """The seed fixes each writer's choices. How the writers interleave is up to the system."""

    def __init__(self, folder: Path, seed: int, mix: dict[Story, float]) -> None:
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        self.folder, self.seed, self.mix = folder, seed, mix
        self.people: dict[str, Send] = {"cli": self.command}
        self.calls: list[ledger.Call] = []
        self.kills: list[str] = []
        self.problems: list[str] = []
        self.servers: list[Server] = []
        self.over = threading.Event()

    def start_server(self) -> Server:
        self.servers.append(server := Server([f"{TASKFLOW}-mcp", "--toolsets", "all"], self.folder))
        return server

    def tell(
        self, source: str, send: Send, story: Story, name: str, goes_on: Callable[[], bool] = lambda: True
    ) -> None:
        steps = story(name)
        with suppress(StopIteration):
            step = next(steps)
            while (reply := self._make(source, send, step)) is not None and goes_on():
                step = steps.send(reply)

    def agent(self, number: int, kills: int) -> None:
        chance = random.Random(f"{self.seed} {number}")
        for life in range(kills + 1):
            if self.over.is_set():
                return
            with self.start_server() as server:
                self._live(server, f"a{number}-{life}", random.Random(chance.random()), doomed=life < kills)

    def person(self, source: str, story: Story) -> None:
        for number in range(MOST_STORIES_OF_A_PERSON):
            self.tell(source, self.people[source], story, f"{source}-{number}")
            if self.over.wait(0.5):
                return

    def command(self, step: Step) -> str:
        done = self.program(TASKFLOW, *step.tool.split(), *step.arguments["words"])
        if done.returncode:
            raise Refusal(done.stderr)
        return done.stdout

    def program(self, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            words, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
        )

    @contextmanager
    def board(self) -> Generator[None]:
        def request(method: str, path: str, body: str | None = None) -> str:
            headers = {"Authorization": f"Bearer {os.environ['TASKFLOW_BOARD_TOKEN']}"}
            with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
                connection.request(method, path, body, headers)
                return connection.getresponse().read().decode()

        def send(step: Step) -> str:
            reply = json.loads(request("POST", f"/actions/{step.tool}", json.dumps(step.arguments)))
            if "error" in reply:
                raise Refusal(reply["error"])
            return reply["message"]

        words = [TASKFLOW, "board", "--no-open", "--port", "0"]
        with subprocess.Popen(words, cwd=self.folder, stdout=subprocess.PIPE, text=True) as process:
            try:
                port = int(re.findall(r"127\.0\.0\.1:(\d+)", process.stdout.readline())[0])
                self.people |= {"board": send, "page": lambda step: request("GET", step.tool)}
                yield
            finally:
                process.kill()

    def thread(self, work: Callable[..., None], *arguments: object) -> threading.Thread:
        def guarded() -> None:
            try:
                work(*arguments)
            except Exception as error:  # noqa: BLE001
                self.problems.append(f"A writer stopped: {error!r}")

        (thread := threading.Thread(target=guarded, daemon=True)).start()
        return thread

    def _make(self, source: str, send: Send, step: Step) -> str | None:
        if step.source:
            source, send = step.source, self.people[step.source]
        if source == "page":
            return send(step)  # Looking changes nothing, and isn't logged.
        began, reply = time.monotonic(), None
        try:
            reply = send(step)
            if step.refusal:
                self.problems.append(f"{source} {step.tool} should have been refused: {reply:.300}")
        except Refusal as refusal:
            if step.refusal and step.refusal in str(refusal):
                reply = str(refusal)
            # Another agent may have cleared the notification. Nothing else has a reason to fail.
            elif not (step.tool == "mark_notification_read" and "not found" in str(refusal)):
                self.problems.append(f"{source} {step.tool} was refused: {refusal!s:.300}")
        finally:
            call = (source, step.tool, step.arguments, step.facts)
            self.calls.append(ledger.Call(*call, began, time.monotonic(), reply is not None))
        return reply

    def _live(self, server: Server, name: str, chance: random.Random, *, doomed: bool) -> None:
        """Make some calls. A doomed server then works on until it is killed."""
        calls, lifetime = itertools.count(1), chance.randint(5, 50)
        aim = chance.choices([kill_holding_a_lock, kill_in_a_call, None], [5, 4, 1])[0]
        killer: threading.Thread | None = None
        killers_chance = random.Random(chance.random())

        def send(step: Step) -> str:
            nonlocal killer, lifetime
            lifetime -= 1
            if doomed and aim and lifetime == 0:
                killer = self.thread(lambda: self.kills.append(aim(server.process, killers_chance)))
            reply = server.call(step.tool, **step.arguments)
            if doomed and not aim and lifetime <= 0:  # The call that reached 0 may have been refused.
                server.process.kill()
                self.kills.append("right after a reply")
            return reply

        with suppress(Gone):
            while (doomed or lifetime > 0) and not self.over.is_set():
                (story,) = chance.choices([*self.mix], [*self.mix.values()])
                self.tell("mcp", send, story, f"{name}-{next(calls)}", lambda: chance.random() > 0.12)
            return
        if killer:
            killer.join()
        if server.process.wait() != -signal.SIGKILL:
            self.problems.append(f"A server ended by itself, with status {server.process.returncode}")


def kill_in_a_call(process: subprocess.Popen[bytes], chance: random.Random) -> str:
    time.sleep(chance.uniform(0, 0.03))
    process.kill()
    return "at a random moment"


def kill_holding_a_lock(process: subprocess.Popen[bytes], chance: random.Random) -> str:
    """The server is stopped while we look, so it still holds the lock when it dies."""
    for _ in range(500 if LOCKS.exists() else 0):
        time.sleep(chance.uniform(0, 0.005))
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if re.search(rf"^\d+: FLOCK +ADVISORY +WRITE +{process.pid} ", LOCKS.read_text(encoding="ascii"), re.MULTILINE):
            process.kill()
            return "holding a lock"
        process.send_signal(signal.SIGCONT)
    return kill_in_a_call(process, chance)


def undisturbed(run: Run, *told: Story) -> set[str]:
    """Tell each story to its end. Returns the tools that aren't marked read-only."""
    with run.start_server() as server:
        for number, story in enumerate(told):
            run.tell("mcp", lambda step: server.call(step.tool, **step.arguments), story, f"calm-{number}")
        tools = server.request("tools/list", {})["tools"]
    return {tool["name"] for tool in tools if not tool["annotations"].get("readOnlyHint")}


def storm(run: Run, servers: int, kills: int, told_by_people: dict[str, Story]) -> None:
    deadline = time.monotonic() + MOST_SECONDS
    people = [run.thread(run.person, source, story) for source, story in told_by_people.items() if source in run.people]
    agents = [run.thread(run.agent, number, len(range(number, kills, servers))) for number in range(servers)]
    try:
        for agent in agents:
            agent.join(max(deadline - time.monotonic(), 0))
        if any(agent.is_alive() for agent in agents):
            run.problems.append(f"The agents were not finished after {MOST_SECONDS} s")
    finally:
        run.over.set()
        for server in run.servers:
            server.process.kill()
    for person in people:
        person.join()


def store_faults(run: Run) -> Iterator[str]:
    store = run.folder / ".tasks"
    yield from ledger.losses(run.calls, ledger.stored_facts(store, run.problems))
    yield from ledger.log_faults(run.calls, store)
    handed_out = Counter(call.arguments["text"] for call in run.calls if call.tool == "complete_queue_item")
    yield from (f"{text} was handed out {times} times" for text, times in handed_out.items() if times > 1)
    # A story that was left between an edit and its confirmation is rightly stale.
    found = json.loads(run.program(TASKFLOW, "check", "--json").stdout)
    yield from (f"taskflow check: {problem}" for problem in found if " is stale: " not in problem["message"])
    shown = run.program("git", "status", "--porcelain", "--untracked-files=all").stdout.splitlines()
    yield from (f"git status shows {line}" for line in shown if not TRACKED.fullmatch(line[3:]))


def counted(names: list[str]) -> str:
    return f"{len(names):,} ({', '.join(f'{n:,} {name}' for name, n in Counter(names).most_common())})"


@contextmanager
def private_folder() -> Generator[Path]:
    """From here on, nothing that we start sees or changes the settings of whoever runs this."""
    # Where PYTHONDONTWRITEBYTECODE is set, each server would compile the source again.
    compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=2)
    with tempfile.TemporaryDirectory(prefix="taskflow-faults-") as folder:
        for name in [name for name in os.environ if name.startswith(("TASKFLOW_", "NOTION_", "GIT_"))]:
            del os.environ[name]
        os.environ |= {"TASKFLOW_HOME": f"{folder}/home", "TMPDIR": folder, "GIT_CONFIG_GLOBAL": os.devnull}
        yield Path(folder).resolve()


def with_every_tool(folder: Path, servers: int, kills: int, seed: int) -> Run:
    run = Run(folder / "open", seed, stories.AGENTS)
    people = {"board": stories.at_the_board, "cli": stories.at_the_terminal}
    with run.board():
        writing_tools = undisturbed(run, stories.set_up, *run.mix)
        storm(run, servers, kills, people)
        undisturbed(run, stories.wind_up)
    used = {call.tool for call in run.calls if call.acknowledged and call.source == "mcp"}
    run.problems += (f"The mix never calls {tool}" for tool in sorted(writing_tools - used))
    print(f"Writing tools used:  {len(writing_tools & used)} of {len(writing_tools)}")
    return run


def with_every_gate(folder: Path, servers: int, kills: int, seed: int) -> Run:
    run = Run(folder / "gated", seed, gated.AGENTS)
    (run.folder / ".tasks").mkdir()
    (run.folder / ".tasks/config.toml").write_text(gated.SETTINGS, encoding="utf-8")
    with run.board():
        undisturbed(run, gated.set_up, *run.mix)
        storm(run, servers, kills, {})
    return run


def report(runs: list[Run]) -> bool:
    """Returns whether all went well."""
    problems = [f"{run.folder.name}: {each}" for run in runs for each in [*store_faults(run), *run.problems]]
    sources = [call.source for run in runs for call in run.calls if call.acknowledged]
    print(f"Kills:               {counted([kill for run in runs for kill in run.kills])}")
    print(f"Acknowledged calls:  {counted(sources)}")
    print(f"Half-made files:     {sum(len([*run.folder.rglob('.*.tmp')]) for run in runs)} left by kills")
    print(f"Values checked:      {sum(len(key) > 1 for run in runs for key in ledger.writes_by_key(run.calls)):,}")
    print(f"Problems:            {len(problems)}", *[*dict.fromkeys(problems)][:20], sep="\n- ")
    return not problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--servers", type=int, default=16, choices=range(1, 65), metavar="1..64")
    parser.add_argument("--kills", type=int, default=200, choices=range(501), metavar="0..500")
    parser.add_argument("--seed", type=int, default=1)
    options, began = parser.parse_args(), time.monotonic()
    print(f"{options.servers} servers, the command line and the board; seed {options.seed}", flush=True)
    with private_folder() as folder:
        os.environ["TASKFLOW_BOARD_TOKEN"] = secrets.token_urlsafe(32)
        gated_kills = math.ceil(options.kills * GATED_SHARE)
        is_valid = report(
            [
                with_every_tool(folder, options.servers, options.kills - gated_kills, options.seed),
                with_every_gate(folder, math.ceil(options.servers * GATED_SHARE), gated_kills, options.seed),
            ]
        )
    print(f"Took {time.monotonic() - began:.0f} s on {os.cpu_count()} cores")
    sys.exit(not is_valid)


if __name__ == "__main__":
    main()
