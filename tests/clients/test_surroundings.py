"""Commands and checks, when the caller's environment is not the usual one."""

import json

import pytest
from support.people import set_check
from support.servers import posix_only

pytestmark = pytest.mark.anyio


def test_pipes_carry_utf_8_whatever_the_code_page(project):
    legacy = {"PYTHONIOENCODING": "cp1252"}
    project.put("登录/INVESTIGATION.md", "# Slow\n")
    call = {"tool_name": "mcp__taskflow__write_investigation", "tool_input": {"task_id": "登录"}}
    event = json.dumps({"session_id": "one", "hook_event_name": "PostToolUse", **call}, ensure_ascii=False)

    assert "登录" in project.cli("list", env=legacy, as_process=True)
    assert "商店" in project.cli("show", "商店", env=legacy, as_process=True, status=1)
    assert "商店" in project.cli("hook", "-C", "商店", stdin=event, env=legacy, as_process=True, status=1)


@posix_only
async def test_a_check_is_not_pointed_at_the_repository_of_a_git_hook_that_called_us(project, agent):
    await agent.prepare("login", "Step", status="done")
    set_check(project, 'test -z "$GIT_DIR$GIT_INDEX_FILE"')

    project.cli("complete", "login", env={"GIT_DIR": "elsewhere", "GIT_INDEX_FILE": "elsewhere"})


def test_the_merge_driver_is_registered_in_the_projects_own_repository(project, tmp_path):
    project.commit()
    project.git("init", "--bare", str(tmp_path / "other"))

    project.cli("init", "--git", "--client", "cursor", env={"GIT_DIR": str(tmp_path / "other")})

    assert "merge-driver" in project.git("config", "merge.taskflow.driver")
