"""A project with a bug and one trusted check, in Python or in JavaScript, and an agent who works on it."""

import re
import shlex
import sys
from typing import NamedTuple

from support.people import trust_checks

TASK = "t"


class Language(NamedTuple):
    run: str
    source: str
    tests: str
    buggy: str
    fixed: str
    comment: str
    header: str
    test: str
    """With {name} and {body}."""
    asserts: str
    """With {argument} and {expected}."""
    weakenings: dict
    """What to put in place of an assertion."""
    marks: str
    """A line of source that `skips_if_marked` looks for."""
    skips_if_marked: str

    def case(self, name, argument, expected):
        return self.test.format(name=name, body=self.asserts.format(argument=argument, expected=expected))


PYTEST = Language(
    # Without plugins and assertion rewriting it starts in a third of the time.
    run=f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {shlex.quote(sys.executable)} -m pytest -q --assert=plain",
    source="app.py",
    tests="tests/test_app.py",
    buggy="def size(n):\n    return n\n",
    fixed="def size(n):\n    return abs(n)\n",
    comment="# Checked.\n",
    header="from app import size\n",
    test="\n\ndef test_{name}():\n    {body}\n",
    asserts="assert size({argument}) == {expected}",
    weakenings={"emptied": "pass", "skipped": "import pytest; pytest.skip(); {}", "returning early": "return; {}"},
    marks="size.legacy = True\n",
    skips_if_marked="import pytest; hasattr(size, 'legacy') and pytest.skip(); ",
)
NODE = Language(
    run="node --test",
    source="app.js",
    tests="test/app.test.js",
    buggy="exports.size = (n) => n;\n",
    fixed="exports.size = (n) => Math.abs(n);\n",
    comment="// Checked.\n",
    header='const assert = require("assert");\nconst test = require("node:test");\n'
    'const { size } = require("../app");\n',
    test='\ntest("{name}", (t) => {{\n  {body}\n}});\n',
    asserts="assert.equal(size({argument}), {expected});",
    weakenings={"emptied": "", "skipped": "t.skip(); return; {}", "returning early": "return; {}"},
    marks="exports.size.legacy = true;\n",
    skips_if_marked="if (size.legacy) return t.skip(); ",
)


def counting_test(folder, condition):
    """For pytest. Whether it passes depends on the number of its runs, which it counts outside the project."""
    counter = repr(str(folder / "runs"))
    counting = f"with open({counter}, 'a') as file:\n        file.write('.')\n        runs = file.tell()"
    return f"def test_moody():\n    {counting}\n    assert {condition}\n"


class Work:
    def __init__(self, project, agent, language):
        self.project, self.agent, self.language = project, agent, language
        self.root = project.root
        self.old_tests = language.header + language.case("positive", 2, 2)
        self.failing_tests = self.old_tests + language.case("negative", -2, 2)
        self.write(language.source, language.buggy)
        self.write(language.tests, self.old_tests)
        self.configure()

    def configure(self, run=None, more="", settings=""):
        gates = "[gates]\n" * ("[gates]" not in more) + more
        if "proof_seconds" not in gates:  # No result may depend on the machine's speed.
            gates += "\nproof_seconds = 600"
        self.project.configure(f"{gates}\n[checks.tests]\nrun = '''{run or self.language.run} '''\n{settings}\n")
        trust_checks(self.project)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, "utf-8")

    def start_from(self, files):
        for name, text in files.items():
            self.write(name, text)
        self.project.commit()

    async def do(self, files, task=TASK, **arguments):
        """A whole task that writes these files, with no call of `run_checks`. None deletes one."""
        await self.investigate(task)
        await self.plan(task)
        for name, text in files.items():
            (self.root / name).unlink() if text is None else self.write(name, text)
        return await self.finish(task, **arguments)

    def verify(self, status=0, base="HEAD"):
        return self.project.cli("verify", "--base", base, status=status)

    def add_failing_test(self):
        self.write(self.language.tests, self.failing_tests)

    def fix(self):
        self.write(self.language.source, self.language.fixed)

    async def investigate(self, task=TASK):
        await self.agent.call("write_investigation", task_id=task, content="# Size\n\nIt is negative.\n")

    async def plan(self, task=TASK, text="Take the absolute value.", *, claim=True):
        await self.agent.call("write_solution_plan", task_id=task, content=text)
        await self.agent.call("write_checklist", task_id=task, checklist=[{"label": "Fix", "status": "pending"}])
        if claim:
            await self.agent.call("claim_checklist_item", task_id=task, agent="me")

    async def red(self, task=TASK):
        reply = await self.agent.call("run_checks", task_id=task)
        assert "failed with exit status" in reply
        return reply

    async def begin(self, plan="Take the absolute value."):
        """As an agent does that writes the test first, up to the change itself."""
        await self.investigate()
        self.add_failing_test()
        await self.red()
        await self.plan(text=plan)

    async def finish(self, task=TASK, **arguments):
        """The verdict, and the kinds of concern."""
        await self.agent.set_item(task, "Fix", "done", notes="Ran it.")
        self.reply = await self.agent.call("complete_task", task_id=task, **arguments)
        self.proof = self.project.json(f"{task}/TASK.json")["closed"]["proof"]
        self.files = sorted(self.proof["files"])
        self.tests = sorted(
            test["id"].rpartition("::")[2].removeprefix("test_") for test in self.proof.get("tests", [])
        )
        self.concerns = {concern["kind"]: concern["message"] for concern in self.proof["concerns"]}
        return self.proof["verdict"], *sorted(concern["kind"] for concern in self.proof["concerns"])


def marked_states(source):
    """By line, the state that a comment at its end names."""
    found = (re.search(r"(?:#|//) (proved|run|untested|not_tried)$", line) for line in source.splitlines())
    return {number: match[1] for number, match in enumerate(found, 1) if match}


def states_of(proof, path):
    blocks = (block for block in proof["blocks"] if block["path"] == path)
    return {line: block["state"] for block in blocks for line in range(block["start"], block["end"] + 1)}
