"""The list of tools is a public contract, and has to suit every model provider."""

import json
import os
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

pytestmark = pytest.mark.anyio

SNAPSHOT = Path(__file__).with_name("tools.snapshot.json")
PORTABLE_KEYWORDS = {"type", "description", "enum", "properties", "required", "items"}


def as_sent(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


@pytest.fixture
async def tools(project):
    async with project.connect("all") as agent:
        return {tool.name: as_sent(tool) for tool in (await agent.client.list_tools()).tools}


def within(schema):
    yield schema
    for inner in [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]:
        yield from within(inner)


async def test_the_tools_match_their_snapshot(tools):
    if os.environ.get("UPDATE_SNAPSHOTS") == "1":
        SNAPSHOT.write_bytes(f"{json.dumps(tools, indent=2, ensure_ascii=False)}\n".encode())
    assert tools == json.loads(SNAPSHOT.read_bytes()), "If the change is meant, run again with UPDATE_SNAPSHOTS=1."


async def test_the_nine_tools_keep_their_parameters(tools):
    def signature(name):
        schema = tools[name]["inputSchema"]
        return " ".join(key + "?" * (key not in schema["required"]) for key in schema["properties"])

    expected = {
        "write_investigation": "task_id content? template?",
        "write_solution_plan": "task_id content?",
        "write_checklist": "task_id checklist?",
        "read_investigation": "task_id",
        "read_solution_plan": "task_id",
        "read_checklist": "task_id",
        "add_checklist_item": "task_id task_label after? detail?",
        "set_checklist_item_status": "task_id task_label status notes? tests?",
        "remove_checklist_item": "task_id task_label",
    }
    assert {name: signature(name) for name in expected} == expected


async def test_every_schema_keeps_to_what_all_providers_accept(tools):
    for name, tool in tools.items():
        Draft202012Validator.check_schema(tool["inputSchema"])
        assert tool["inputSchema"]["type"] == "object", name
        for schema in within(tool["inputSchema"]):
            assert schema.keys() <= PORTABLE_KEYWORDS, name
            assert isinstance(schema.get("type"), str), name
            assert (schema["type"] == "array") == ("items" in schema), name
            assert set(schema.get("required", [])) <= set(schema.get("properties", [])), name
            assert all(re.fullmatch("[a-z]+(_[a-z]+)*", key) for key in schema.get("properties", [])), name


async def test_every_tool_is_named_described_and_annotated(tools):
    for name, tool in tools.items():
        assert re.fullmatch("[a-z_]{1,64}", f"mcp__taskflow__{name}")
        assert 0 < len(tool["description"]) <= 4_096, name
        assert {"readOnlyHint", "openWorldHint"} <= tool["annotations"].keys(), name
        assert "outputSchema" not in tool, name


async def test_tools_that_claim_to_be_read_only_change_no_file(project, agent):
    def stored():
        paths = (path for path in project.store.rglob("*") if path.is_file() and path.name != "tool_actions.log")
        # Like the log, the notes for the hooks are about the call.
        return {path: path.read_bytes() for path in paths if "calls" not in (path.stem, path.parent.name)}

    await agent.prepare("t", "a")
    project.put("t/INVESTIGATION.md", "Edited by hand")
    before, samples = stored(), {"task_id": "t", "query": "cache"}
    for tool in (await agent.client.list_tools()).tools:
        if tool.annotations.read_only_hint:
            await agent.call(tool.name, **{name: samples[name] for name in tool.input_schema.get("required", [])})
    assert stored() == before


async def test_the_default_tools_cost_at_most_8500_bytes(agent):
    assert len(json.dumps(as_sent(await agent.client.list_tools()), separators=(",", ":")).encode()) <= 8_500


async def test_both_revisions_list_the_same_tools(project, tools):
    async with project.connect("all", mode="legacy") as agent:
        assert {tool.name: as_sent(tool) for tool in (await agent.client.list_tools()).tools} == tools
