"""Every public name of release 1.0.0 still exists, and accepts what it did."""

import json
import os
import socket
import subprocess

import httpx2
import pytest
from board.harness import running
from released.names import NAMES_FILE, READERS, breaches
from support import notion
from support.over_http import serving
from support.project import TASKFLOW
from support.servers import posix_only

pytestmark = pytest.mark.anyio

RELEASED = json.loads(NAMES_FILE.read_bytes())
EXTENSION = '''
from taskflow.extend import Call, TaskflowError, Toolset

toolset = Toolset()


@toolset.tool(read_only=True)
def where(call: Call, fail: bool = False) -> dict:
    """Name the project."""
    if fail:
        raise TaskflowError("As asked.")
    call.progress(1, 2, "Half")
    call.log("Looking")
    return {"project": call.project.name, "cancelled": call.cancelled}


toolset.add_context("places", where)
'''


@pytest.mark.parametrize("face", READERS)
async def test_a_face_offers_all_that_it_did(released, face):
    assert list(breaches(RELEASED[face], await READERS[face](released))) == []


async def test_a_toolset_written_for_the_release_still_loads_and_runs(project, tmp_path):
    files = {
        "places.py": EXTENSION,
        "places-1.dist-info/METADATA": "Name: places\nVersion: 1\n",
        "places-1.dist-info/entry_points.txt": "[taskflow.toolsets]\nplaces = places:toolset\n",
    }
    (tmp_path / "places-1.dist-info").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")

    async with project.spawn("--toolsets=places", env={"PYTHONPATH": str(tmp_path)}) as agent:
        assert await agent.data("where") == {"project": "shop", "cancelled": False}
        assert "As asked." in await agent.refusal("where", fail=True)


@pytest.mark.parametrize("key", RELEASED["config"])
async def test_a_setting_takes_its_value_and_is_still_checked(project, agent, key):
    def configure(settings):
        project.configure("".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items()))

    configure(RELEASED["config"])
    await agent.call("claim_checklist_item", task_id="auth/login", agent="bo")
    configure(RELEASED["config"] | {key: [[0]]})
    assert key in await agent.refusal("claim_checklist_item", task_id="auth/login", agent="cy")


async def test_variables_choose_the_project_and_the_toolsets(released, tmp_path):
    env = {"TASKFLOW_WORKING_DIR": str(released.root), "TASKFLOW_TOOLSETS": "notes"}
    async with released.spawn(env=env, cwd=tmp_path) as agent:
        assert (await agent.data("notes_list"))["total"] == 1
        assert "get_task" not in await agent.tool_names()


def test_a_variable_says_where_trust_is_kept(released, tmp_path):
    released.cli("trust", "--yes", env={"TASKFLOW_HOME": str(tmp_path / "home")})

    assert list((tmp_path / "home").iterdir())


def test_variables_set_the_boards_token_and_port(project):
    with running(project, env={"TASKFLOW_BOARD_TOKEN": "for-people"}) as board:
        assert board.token == "for-people"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert port in project.cli("board", "--no-open", env={"TASKFLOW_SSE_PORT": port}, status=1)


def test_a_variable_sets_the_token_for_http(project):
    with serving(project, env={"TASKFLOW_TOKEN": "for-agents"}) as served, httpx2.Client(trust_env=False) as http:
        right, wrong = (http.post(served.url, headers={"Authorization": f"Bearer {t}"}) for t in ("for-agents", "x"))

    assert (right.status_code, wrong.status_code) == (400, 401)


async def test_variables_set_up_notion(project):
    with notion.serving() as stand_in:
        stand_in.add_page("From the database", ["critique"])
        env = {
            "NOTION_BASE_URL": stand_in.url,
            "NOTION_TOKEN": notion.TOKEN,
            "NOTION_DATABASE_ID": stand_in.database_id,
        }
        async with project.spawn(env=env | {"no_proxy": "*"}) as agent:
            assert "From the database" in await agent.call("query_tasks")


@posix_only
def test_a_variable_switches_colour_off(released):
    def is_coloured(env):
        ours, theirs = os.openpty()
        with open(ours, "rb", buffering=0) as terminal, open(theirs, "wb") as output:
            command = [TASKFLOW, "list", "--tag=auth"]
            subprocess.run(command, cwd=released.root, env=os.environ | env, stdout=output, check=True)
            return b"\x1b[" in terminal.read(4096)

    assert is_coloured({"NO_COLOR": ""})
    assert not is_coloured({"NO_COLOR": "1"})


@pytest.mark.parametrize(
    ("old", "new", "breach"),
    [
        ({"tools": {"a": {}}}, {"tools": {"b": {}}}, "/tools: a is gone"),
        ({"type": "string"}, {"type": "integer"}, "/type: string became integer"),
        ({"enum": ["a", "b"]}, {"enum": ["a"]}, "/enum: b is gone"),
        ({}, {"enum": ["a"]}, ": now takes only ['a']"),
        ({}, {"required": ["a"]}, ": a is now required"),
        ({"maximum": 9}, {"maximum": 8}, ": the maximum is now 8"),
        ({"minimum": 0}, {"minimum": 1}, ": the minimum is now 1"),
    ],
)
def test_the_comparison_objects_to_less_and_not_to_more(old, new, breach):
    assert list(breaches(old, new)) == [breach]
    assert list(breaches(old, old | {"added": {"required": ["a"]}})) == []
