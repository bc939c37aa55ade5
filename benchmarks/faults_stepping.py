"""Runs a module of taskflow, notes each step that it takes, and stops before a chosen one so that it can be killed.

    faults_stepping.py LOG STEP MODULE [ARGUMENT...]

A step starts a program or changes the disk. Its name says what it does, and how often that was done: `git mktree #2`.
"""

import os
import re
import runpy
import signal
import sys
import threading
from collections import Counter
from pathlib import Path
from typing import Any

CHECK, REPLACE = "check", "replace"
_CHANGES = {"os.chmod": "chmod", "os.remove": "remove", "shutil.copyfile": "copy", "shutil.rmtree": "clear"}


def kind_of(event: str, arguments: tuple[Any, ...]) -> str | None:
    if event == "subprocess.Popen":
        program, words = arguments[:2]
        if program == "git":
            return "git " + next(word for word in words[1:] if re.fullmatch(r"[a-z][a-z-]+", word))
        return CHECK if words[2].endswith("supervisor.py") else "python"
    if event == "os.rename" and not str(arguments[1]).endswith(".pyc"):
        return f"{REPLACE} " + re.sub(r"[-\d]*[\da-f]{8,}", "*", Path(arguments[1]).name)
    return _CHANGES.get(event)


def main(log: str, stop_before: str, module: str, *words: str) -> None:
    taken, counting = Counter[str](), threading.Lock()
    notes = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)

    def take(event: str, arguments: tuple[Any, ...]) -> None:
        if kind := kind_of(event, arguments):
            with counting:
                taken[kind] += 1
                step = f"{kind} #{taken[kind]}"
            os.write(notes, f"{step}\n".encode())
            if step == stop_before:
                signal.pthread_kill(threading.get_ident(), signal.SIGSTOP)

    os.setsid()  # So that its group can be killed.
    sys.addaudithook(take)
    sys.argv = [module, *words]
    runpy.run_module(module, run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:])
