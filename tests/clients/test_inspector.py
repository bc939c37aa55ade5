"""The MCP Inspector, whose strict listing knows what each model provider rejects in a schema."""

import json

import pytest
from support.programs import run_node_client
from support.project import TASKFLOW_MCP

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("era", ["modern", "legacy"])
async def test_the_strict_listing_of_all_toolsets_has_no_complaint(project, tmp_path, era):
    config = tmp_path / "servers.json"
    server = {"command": TASKFLOW_MCP, "args": [str(project.root), "--toolsets", "all"]}
    config.write_text(json.dumps({"mcpServers": {"taskflow": server}}))
    options = ["--config", str(config), "--server", "taskflow", "--protocol-era", era]

    done = run_node_client("mcp-inspector", "--cli", *options, "--method", "tools/list", "--strict", home=tmp_path)

    assert done.returncode == 0, done.stderr
    # Warnings leave the status at 0. The Inspector also talks of where it would keep secrets.
    assert [line for line in done.stderr.splitlines() if "secret" not in line.lower()] == []
    async with project.connect("all") as agent:
        assert [tool["name"] for tool in json.loads(done.stdout)["tools"]] == await agent.tool_names()
