"""Count the alarms of `special_cased` on real commits, as if every test that a commit writes were a proving one.

special_cases.py REPOSITORY [REPOSITORY ...] [--commits N]
"""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from taskflow.model.config import Config
from taskflow.model.file_kinds import FileKinds
from taskflow.proof.languages.special_cases import special_cases
from taskflow.proof.languages.test_code import TestCode
from taskflow.proof.snapshots import Snapshots
from taskflow.proof.trees import Trees


def alarms(snapshots: Snapshots) -> Iterator[tuple[str, list[str]]]:
    """For each commit that changes both code and tests."""
    for line in snapshots.git("rev-list", "--parents", "--min-parents=1", "--max-parents=1", "HEAD").splitlines():
        commit, parent = line.split()
        trees = Trees(snapshots, parent, commit, FileKinds(Config()))
        if len(trees.changed) < 20 and trees.parsed and trees.new_or_changed_selection and trees.code:
            tests = [code for written in trees.written.values() for code in written.values()]
            tests += map(TestCode, trees.added_test_lines)
            found = (f"{path}:{n}" for path in trees.code for n in special_cases(path, *trees.contents(path), tests))
            yield commit, list(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--commits", type=int, default=50, help="for each repository")
    options, results = parser.parse_args(), list[tuple[str, list[str]]]()
    for source in options.repositories:
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as objects:
            subprocess.run(["git", "clone", "--quiet", "--no-checkout", source, folder], check=True)
            results += islice(alarms(Snapshots(Path(folder).resolve(), Path(objects))), options.commits)
    flagged = [f"{commit[:10]} {', '.join(places)}" for commit, places in results if places]
    print(*flagged, f"{len(flagged)} of {len(results)} commits", sep="\n")


if __name__ == "__main__":
    main()
