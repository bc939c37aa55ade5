import os
import stat
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client
from support.over_http import serving
from support.project import TASKFLOW_MCP, Agent, Project
from support.servers import posix_only

from taskflow.web import Hosts

pytestmark = pytest.mark.anyio

TOKEN = "a-token-for-tests"
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("served"))
    settings = {"TASKFLOW_TOKEN": TOKEN, "TASKFLOW_HOME": str(tmp_path_factory.mktemp("home"))}
    with serving(project, str(project.root), "--allow-host", "Tasks.Example", env=settings) as served:
        yield served


@asynccontextmanager
async def connect(server, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(server.url, http_client=http), **options) as client,
    ):
        yield Agent(client)


def status(server, method="POST", **headers):
    headers = {"accept": "application/json, text/event-stream", "authorization": f"Bearer {TOKEN}", **headers}
    sent = {name: value.encode() for name, value in headers.items() if value is not None}
    message = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
    return httpx2.request(method, server.url, headers=sent, json=message, trust_env=False, timeout=60).status_code


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_client_over_http_is_never_asked_to_approve(project, mode):
    async def approve(_context, _form):
        return types.ElicitResult(action="accept", content={"decision": "approve"})

    project.configure("[gates]\napproval = true\n")
    with serving(project, env={"TASKFLOW_TOKEN": TOKEN}) as served:
        async with connect(served, mode=mode, elicitation_callback=approve) as agent:
            await agent.plan("t")
            assert "not approved" in await agent.refusal("write_checklist", task_id="t", checklist=[{"label": "Go"}])


def test_it_listens_on_loopback_and_never_prints_the_token(server):
    assert server.url.startswith("http://127.0.0.1:")
    assert "TASKFLOW_TOKEN" in server.announcement
    assert TOKEN not in server.announcement


async def test_clients_of_both_revisions_share_one_checklist(server):
    async with connect(server) as modern, connect(server, mode="legacy") as legacy:
        assert (modern.client.protocol_version, legacy.client.protocol_version) == ("2026-07-28", "2025-11-25")
        await modern.prepare("shared", "First", "Second")

        assert "First" in await legacy.call("claim_checklist_item", task_id="shared", agent="a")
        assert "Second" in await modern.call("claim_checklist_item", task_id="shared", agent="b")
        assert "without INVESTIGATION.md" in await legacy.refusal("write_solution_plan", task_id="early")


async def test_a_document_at_the_size_limit_gets_through(server):
    async with connect(server) as agent:
        await agent.call("write_investigation", task_id="large", content="\x01" * 2 * 1024 * 1024)


@pytest.mark.parametrize("offered", [None, "Bearer", "Bearer wrong", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é"])
def test_no_request_is_served_without_the_token(server, offered):
    assert [status(server, method, authorization=offered) for method in ("POST", "GET", "DELETE")] == [401] * 3


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"authorization": f"bearer {TOKEN}"}, 200),
        ({"host": "localhost:8000", "origin": "http://localhost:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "tasks.example"}, 200),
        ({"origin": "https://tasks.example"}, 200),
        ({"host": "other.example"}, 421),
        ({"host": "localhost.other.example", "origin": "http://localhost.other.example"}, 421),
        ({"host": "192.0.2.1"}, 421),
        ({"host": "["}, 421),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://localhost:1"}, 403),
        ({"origin": "null"}, 403),
    ],
    ids=str,
)
def test_host_and_origin_must_be_ours_even_with_the_token(server, headers, expected):
    assert status(server, **headers) == expected


def test_beyond_loopback_addresses_and_the_name_that_containers_use_are_ours_too():
    hosts = Hosts("0.0.0.0")

    assert not hosts.denial({"host": "192.0.2.1:3457"})
    assert not hosts.denial({"host": "host.docker.internal:3457"})
    assert "--allow-host" in hosts.denial({"host": "other.example:3457"})[1]


@posix_only
def test_without_a_token_one_is_generated_kept_private_and_used_again(project):
    file = Path(os.environ["TASKFLOW_HOME"], "mcp-token")
    with serving(project, env={"TASKFLOW_TOKEN": " "}) as first:
        token = file.read_text()
        assert str(file) in first.announcement
        assert status(first, authorization="Bearer") == 401
    with serving(project) as second:
        assert status(second, authorization=f"Bearer {token}") == 200

    assert len(token) >= 32
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert not project.store.exists()


def test_a_port_in_use_is_explained(server, project):
    command = [TASKFLOW_MCP, "--http", "--port", str(server.port)]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True, timeout=60)

    assert done.returncode == 1
    assert f"Port {server.port} is in use" in done.stderr
