"""The server as a process: its streams and its locale."""

import json

import anyio
import pytest
from support.servers import posix_only, wire

from taskflow.store.workspace import Workspace

WRITE = json.dumps({"name": "write_investigation", "arguments": {"task_id": "t"}})


def test_a_call_after_garbage_is_answered_and_closing_stdin_ends_the_server(project):
    with wire(project) as server:
        for garbage in (b"hello", b"", b"\xff\xfe\x00", b'{"jsonrpc":', b"[]", b"{}", b"[" * 10_000):
            server.send(garbage)
        server.request(1, "tools/call", WRITE)
        assert server.reply(1)["result"]["content"][0]["text"].startswith("Wrote")
        server.process.stdin.close()
        assert server.process.wait() == 0


def test_a_call_that_waits_for_the_lock_neither_blocks_reads_nor_keeps_the_server_alive(project):
    project.put("other/INVESTIGATION.md", "Why")
    with Workspace(project.root).lock(), wire(project) as server:
        server.request(1, "tools/call", WRITE)
        server.request(2, "tools/call", json.dumps({"name": "read_investigation", "arguments": {"task_id": "other"}}))
        assert server.reply(2)["result"]["content"][0]["text"] == "Why"
        server.process.stdin.close()
        assert server.process.wait() == 0
    # Had the server sat out the wait, it would have logged that.
    assert [entry["tool"] for entry in project.log()] == ["read_investigation"]


def test_a_number_too_large_for_json_still_leaves_a_log_line_that_parses(project):
    with wire(project) as server:
        server.request(1, "tools/call", '{"name":"write_investigation","arguments":{"task_id":1e999}}')
        assert server.reply(1)["result"]["isError"]
    assert json.loads(project.text("tool_actions.log"), parse_constant=pytest.fail)["tool"] == "write_investigation"


@pytest.mark.anyio
async def test_any_script_works_in_the_c_locale(project):
    folder = project.root / "店 🛒"
    folder.mkdir()
    async with project.spawn(cwd=folder, env={"LANG": "C", "LC_ALL": "C"}) as agent:
        await agent.prepare("修复 🎉", "测试 ✅")
        await agent.call("write_solution_plan", task_id="修复 🎉", content="计划 🚀")
        assert await agent.call("read_solution_plan", task_id="修复 🎉") == "计划 🚀"
    assert "测试 ✅" in (folder / ".tasks/修复 🎉/CHECKLIST.json").read_text(encoding="utf-8")


@posix_only
@pytest.mark.anyio
async def test_a_child_process_gets_none_of_the_protocols_bytes(project):
    project.configure('[checks.greedy]\nrun = "cat > swallowed; echo noise"\ntimeout_seconds = 20')
    project.cli("trust", "--yes")
    async with project.spawn() as agent:
        await agent.prepare("t", "a", status="done")
        async with anyio.create_task_group() as calls:
            calls.start_soon(lambda: agent.call("complete_task", task_id="t"))
            for _ in range(20):
                await agent.call("read_checklist", task_id="t")
    assert (project.root / "swallowed").read_bytes() == b""
