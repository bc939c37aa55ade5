"""Runs the installed commands on Windows, or under Wine by scripts/check-wine. Arguments choose scenarios."""

import json
import os
import sys
import tempfile
import traceback
from pathlib import Path

import anyio
import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.project import Project

# It leaves a sleeping orphan behind, which no walk down the process tree would find.
SLOW_CHECK = """
import os, subprocess, sys, time
open("pids", "a").write(f"{os.getpid()} ")
if sys.argv[1:] == ["parent"]:
    subprocess.Popen([sys.executable, __file__, "orphan"])
    sys.exit()
if not sys.argv[1:]:
    subprocess.run([sys.executable, __file__, "parent"])
time.sleep(90)
"""
FIX = "def size(n):\n    if n is None:\n        return 0\n    return abs(n)\n"
TEST = """import unittest
from size import size
class Size(unittest.TestCase):
    def test_sign(self):
        self.assertEqual(size({}), 2)
"""


async def workflow(project):
    project.configure('[checks.tests]\nrun = "echo First\\ntype fixed.txt"\n')
    project.cli("trust", "--yes")
    async with project.spawn() as agent:
        await agent.prepare("login", "Step", status="done")
        assert "exit status 1" in await agent.refusal("complete_task", task_id="login")
        (project.root / "fixed.txt").write_text("Yes")
        assert "Verdict: checked" in await agent.call("complete_task", task_id="login")


async def proof(project):
    (project.root / "size.py").write_text("def size(n):\n    return n\n")
    project.configure('[gates]\nproof = "require"\n[checks.tests]\nrun = "python -B -m unittest"\n')
    project.cli("trust", "--yes")
    project.commit()
    async with project.spawn() as agent:
        await agent.prepare("sign", "Step", status="done")
        (project.root / "size.py").write_text(FIX)
        (project.root / "test_size.py").write_text(TEST.format(2))
        assert "passes without the change" in await agent.refusal("complete_task", task_id="sign")
        (project.root / "test_size.py").write_text(TEST.format(-2))
        reply = await agent.call("complete_task", task_id="sign")
    for fact in ("Verdict: proved", "-2 != 2", "No test runs size.py:3"):
        assert fact in reply, reply
    assert "Verified" in project.cli("verify", "--base", "HEAD")


async def demo(project):
    assert "Verdict: proved" in project.cli("demo")


async def writers(project):
    async def write(name):
        async with project.spawn() as agent:
            for number in range(20):
                await agent.call("add_checklist_item", task_id="login", task_label=f"{name} {number}")

    async def read(agent):
        while True:
            assert "First" in await agent.call("read_checklist", task_id="login")

    async with project.spawn() as reader:
        await reader.prepare("login", "First")
        async with anyio.create_task_group() as reading:
            reading.start_soon(read, reader)
            async with anyio.create_task_group() as writing:
                for name in "abc":
                    writing.start_soon(write, name)
            reading.cancel_scope.cancel()
    assert len(project.json("login/CHECKLIST.json")) == 61


async def timeout(project):
    (project.root / "slow.py").write_text(SLOW_CHECK)
    async with project.spawn() as agent:
        await agent.prepare("login", "Step", status="done")
        for run, outcome in (("python slow.py", "timed out"), ("exit 3", "exit status 3")):
            project.configure(f'[checks.tests]\nrun = "{run}"\ntimeout_seconds = 8\n')
            project.cli("trust", "--yes")
            assert outcome in await agent.refusal("complete_task", task_id="login")
        pids = [int(pid) for pid in (project.root / "pids").read_text().split()]
        assert len(pids) == 3
        survivors = [process for process in psutil.process_iter() if process.pid in pids and is_slow_check(process)]
        assert not survivors, survivors


def is_slow_check(process):
    """Windows soon gives a process id to another program."""
    try:
        return any("slow.py" in word for word in process.cmdline())
    except psutil.Error:
        return False


async def hook(project):
    project.configure('[gates]\nedits = "task"\n')
    project.put("登录/INVESTIGATION.md", "# 登录\n\nSlow.\n")

    def send(name, **fields):
        event = {"session_id": "one", "cwd": str(project.root), "hook_event_name": name, **fields}
        return project.cli("hook", stdin=json.dumps(event, ensure_ascii=False))

    def edit(name):
        return send("PreToolUse", tool_name="Write", tool_input={"file_path": str(project.root / name)})

    send("PostToolUse", tool_name="mcp__taskflow__write_investigation", tool_input={"task_id": "登录"})
    assert "登录" in json.loads(edit("源/app.py"))["hookSpecificOutput"]["permissionDecisionReason"]
    assert edit("tests/test_源.py") == ""
    assert "登录" in project.cli("list")


async def init(project):
    original = b'\xef\xbb\xbf{"mcpServers":{}}\r\n'
    (project.root / ".mcp.json").write_bytes(original)
    project.cli("init")
    assert "started, and lists" in project.cli("doctor")
    project.cli("init", "--remove")
    assert [path.read_bytes() for path in project.root.iterdir()] == [original]


async def within_limit(scenario, project):
    with anyio.fail_after(400):
        await scenario(project)


def main():
    scenarios = {scenario.__name__: scenario for scenario in (workflow, proof, demo, writers, timeout, hook, init)}
    failed = False
    for role in ("AUTHOR", "COMMITTER"):
        os.environ.update({f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.invalid"})
    for name in sys.argv[1:] or scenarios:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            os.environ["TASKFLOW_HOME"] = str(Path(folder, "home"))
            try:
                anyio.run(within_limit, scenarios[name], Project(Path(folder, "café 商店")))
                sys.stdout.write(f"ok   {name}\n")
            except Exception:  # noqa: BLE001 - The other scenarios still run.
                sys.stdout.write(f"FAIL {name}\n")
                traceback.print_exc()
                failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main())
