"""Write proofs.json with release 1.1.0, commit 917326d. Never edit that file to make a test pass.

Copy this folder into a checkout of that release, and run there:

    PYTHONPATH=tests TASKFLOW_HOME=$(mktemp -d) .venv-dev/bin/python -m released.generate_proofs

It holds the tracked files only, since that release's local ones name the folders of the machine.
"""

import json
import tempfile
from pathlib import Path

import anyio
from support.people import trust_checks
from support.project import Project

PROOFS_FILE = Path(__file__).with_name("proofs.json")
SETTINGS = "[gates]\napproval = true\n\n[checks.tests]\nrun = 'python3 -B -m unittest discover tests 2>/dev/null'\n"
STEPS = [{"label": "Fix", "detail": "Drop the sign."}, {"label": "Explain", "after": ["Fix"]}, {"label": "Tidy"}]
TEST = "import size, unittest\nclass Size(unittest.TestCase):\n    def test_it(self):\n        assert size.N == 1\n"


async def write_tasks(project):
    """One that is proved, one with a reason, one that waits for approval, and one that is under way."""
    (project.root / "tests").mkdir()
    (project.root / "tests/test_size.py").write_text(TEST)
    (project.root / "size.py").write_text("N = -1")
    project.configure(SETTINGS)
    trust_checks(project)
    project.commit()
    async with project.connect("all") as agent:
        for task in ("proved", "excused", "open", "proposed"):
            await agent.plan(task)
            await agent.refusal("write_checklist", task_id=task, checklist=STEPS)
        for task in ("proved", "excused", "open"):
            project.cli("approve", task)
        await agent.call("run_checks", task_id="proved")
        (project.root / "size.py").write_text("N = 1")
        for task in ("proved", "excused"):
            for step in STEPS:
                await agent.set_item(task, step["label"], "done")
            await agent.call("complete_task", task_id=task, unproved_reason="A refactoring.")
        for notes in ("First thought.", "Second thought."):
            await agent.set_item("open", "Tidy", "pending", notes=notes)
        await agent.call("add_follow_up", task_id="open", title="Later")
        await agent.call("flag_document", task_id="open", document="investigation", reason="The cache is warm.")
        await agent.call("create_task", title="Shelved")
        await agent.call("update_task", task_id="open", dependencies=["shelved"])
    project.cli("archive", "shelved")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        anyio.run(write_tasks, made := Project(Path(folder).resolve()))
        made.commit()
        names = (name.removeprefix(".tasks/") for name in made.git("ls-files", ".tasks").split())
        PROOFS_FILE.write_text(json.dumps({name: made.text(name) for name in names}, indent=1) + "\n")
