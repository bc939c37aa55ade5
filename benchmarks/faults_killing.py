"""The ways in which a process is killed at one of its steps."""

import os
import random
import signal
import subprocess
import time
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import psutil
from faults_stepping import CHECK, REPLACE


class Victim(StrEnum):
    PROCESS = "the process"
    GROUP = "its group"
    TREE = "all that it started"
    """As when a container is stopped. Nothing is left that could tidy up."""
    CHECK = "the check"
    SUPERVISOR = "the check's supervisor"


_OF_ANY_STEP = (Victim.PROCESS, Victim.GROUP, Victim.TREE)


class Kill(NamedTuple):
    step: str
    victim: Victim
    delay: float
    """Seconds from the start of the step. A check is always killed while it runs."""

    @property
    def is_in_a_check(self) -> bool:
        return self.step.startswith(CHECK)

    def __str__(self) -> str:
        return f"{self.victim}, {self.delay * 1000:.1f} ms into `{self.step}`"


def choose(steps: list[str], number: int, chance: random.Random) -> list[Kill]:
    """Each kind of step gets a kill before any gets a second, and a check counts once for each victim."""
    kinds: dict[object, list[Kill]] = {}
    for step in steps:
        if step.startswith(CHECK):
            for victim in Victim:
                kinds.setdefault(victim, []).append(Kill(step, victim, 0))
        else:
            # What matters about an atomic step is which of them had been taken, so that is left to no chance.
            longest = 0 if step.startswith(REPLACE) else chance.choice([0, 0.005, 0.05])
            delay = chance.uniform(0, longest)
            kinds.setdefault(step.partition(" #")[0], []).append(Kill(step, chance.choice(_OF_ANY_STEP), delay))
    turns = [
        (turn, chance.random(), kill)
        for kills in kinds.values()
        for turn, kill in enumerate(chance.sample(kills, len(kills)))
    ]
    return [kill for _, _, kill in sorted(turns)[:number]]


def carry_out(kill: Kill, process: subprocess.Popen[bytes], hold: Path) -> bool:
    """Wait until the process stops before the step. Returns whether it got that far."""
    with suppress(ChildProcessError, ProcessLookupError, psutil.NoSuchProcess):
        if os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code != os.CLD_STOPPED:
            return False
        target = psutil.Process(process.pid)
        if kill.is_in_a_check:
            os.mkfifo(hold)
            target.resume()
            check = psutil.Process(int(hold.read_text(encoding="ascii")))
            hold.unlink()
            target = {Victim.CHECK: check, Victim.SUPERVISOR: _supervisor(check)}.get(kill.victim, target)
        elif kill.delay:
            target.resume()
            time.sleep(kill.delay)
        if kill.victim is Victim.GROUP:
            os.killpg(target.pid, signal.SIGKILL)
        elif kill.victim is Victim.TREE:
            _kill_tree(target)
        else:
            target.kill()
        return True
    return False


def _supervisor(check: psutil.Process) -> psutil.Process:
    return next(parent for parent in check.parents() if any("supervisor.py" in word for word in parent.cmdline()))


def _kill_tree(top: psutil.Process) -> None:
    """All are stopped first, so that none sees another's end."""
    top.suspend()
    stopped: list[psutil.Process] = []
    while more := [process for process in top.children(recursive=True) if process not in stopped]:
        for process in more:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        stopped += more
    for process in [top, *stopped]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
