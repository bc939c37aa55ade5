"""Kill `run_checks`, `complete_task` and `taskflow verify` at their steps. Exit 1 if that did any harm."""

import argparse
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import faults_killing as killing
import faults_stepping as stepping
from faults import counted, private_folder
from faults_killing import Kill, Victim
from faults_project import COMMAND, SERVER, Project
from faults_scenes import SCENES, VERIFY, Scene, verified
from wire import Gone, Refusal, Server


class Trials:
    """One scene, played from the same start for each kill."""

    def __init__(self, project: Project, scene: Scene) -> None:
        self.project, self.scene = project, scene
        self.kills: list[Kill] = []
        self._log = project.root.with_name("steps")
        scene.prepare(project)
        project.save()
        self._belongings, self._stored = project.belongings(), project.stored()

    def steps(self) -> list[str]:
        """Those of the last trial."""
        return self._log.read_text(encoding="utf-8").splitlines()

    def faults(self, kill: Kill | None) -> Iterator[str]:
        project, scene = self.project, self.scene
        project.restore()
        is_verify = scene.tool == "verify"
        reply = self._verify(kill) if is_verify else self._call(kill)
        yield from (f"{name} was still running" for name in project.end_lingering_processes())
        if is_verify and verified(reply) == "proved" != scene.verdict:
            yield "it printed a false proof"
        yield from self._changed_belongings("after the kill")
        stored = project.stored()
        yield from (f"{name} was lost" for name, value in self._stored.items() if stored.get(name) != value)
        # What was acknowledged isn't sent again, so the verdict shows whether it was kept.
        if not is_verify and (not reply or (kill and kill.victim in (Victim.CHECK, Victim.SUPERVISOR))):
            project.server.call(scene.tool, **scene.arguments)
        if (verdict := scene.finish(project)) != scene.verdict:
            yield f"the verdict is {verdict!r}, and should be {scene.verdict!r}"
        project.server.call("write_investigation", task_id="next", content="The work goes on.")
        yield from (f"{name} stayed behind" for name in project.leftovers())

    def _changed_belongings(self, when: str) -> Iterator[str]:
        if changed := {name for name, _ in self.project.belongings().items() ^ self._belongings.items()}:
            yield f"{', '.join(sorted(changed))} differed {when}"

    def _call(self, kill: Kill | None) -> str:
        """The reply, or "" if none came."""
        with ThreadPoolExecutor(1) as killer, Server(self._command(kill, SERVER), self.project.root) as server:
            killer.submit(self._kill, kill, server.process)
            with suppress(Gone, Refusal):
                return server.call(self.scene.tool, **self.scene.arguments)
        return ""

    def _verify(self, kill: Kill | None) -> str:
        command = [*self._command(kill, COMMAND), *VERIFY]
        with subprocess.Popen(
            command, cwd=self.project.root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            self._kill(kill, process)
            return process.stdout.read().decode()

    def _command(self, kill: Kill | None, module: str) -> list[str]:
        return [*self.project.python, stepping.__file__, str(self._log), kill.step if kill else "", module]

    def _kill(self, kill: Kill | None, process: subprocess.Popen[bytes]) -> None:
        if kill and killing.carry_out(kill, process, self.project.hold):
            self.kills.append(kill)


def play(folder: Path, name: str, options: argparse.Namespace) -> tuple[list[Kill], list[str]]:
    """The kills that were made, and the problems."""
    project = Project(folder / name)
    with project.server:
        trials = Trials(project, SCENES[name])
        problems = [f"{name}, with no kill: {fault}" for fault in trials.faults(None)]
        steps = [step for step in trials.steps() if re.search(options.step, step)]
        for kill in killing.choose(steps, options.kills, random.Random(f"{options.seed} {name}")):
            try:
                problems += (f"{name}, killing {kill}: {fault}" for fault in trials.faults(kill))
            except Refusal as refusal:
                problems.append(f"{name}, killing {kill}: the work was refused: {refusal!s:.300}")
    return trials.kills, problems if trials.kills else [*problems, f"{name}: nothing was killed"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=15, help="for each scene")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scene", action="append", choices=SCENES, help="play only this one; may be repeated")
    parser.add_argument("--step", default="", metavar="REGEX", help="kill only at these steps, such as 'check|replace'")
    options, began = parser.parse_args(), time.monotonic()
    names = options.scene or list(SCENES)
    print(f"{len(names)} scenes; seed {options.seed}", flush=True)
    with private_folder() as folder, ThreadPoolExecutor(2) as pool:
        played = list(pool.map(lambda name: play(folder, name, options), names))
    kills = [(SCENES[name].tool, kill) for name, (made, _) in zip(names, played, strict=True) for kill in made]
    problems = [problem for _, found in played for problem in found]
    print(f"Kills:           {counted([tool for tool, _ in kills])}")
    print(f"Victims:         {counted([kill.victim for _, kill in kills])}")
    print(f"Kinds of step:   {len({kill.step.partition(' #')[0] for _, kill in kills})}")
    print(f"Problems:        {len(problems)}", *problems[:40], sep="\n- ")
    print(f"Took {time.monotonic() - began:.0f} s on {os.cpu_count()} cores")
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
