"""However a file that people edit is damaged, it costs that file only: listing, resuming and the hook still answer."""

import json
import os
import random

import pytest

from taskflow.clients.adapters import load_client
from taskflow.clients.hooks import answer

pytestmark = pytest.mark.anyio

CONFIG = '[gates]\nedits = "task"\nplan_sections = ["Plan"]\nedits_allow = ["a/**"]\n'
CONFIG += '[checks.a]\nrun = "x"\ntimeout_seconds = 1\n'
RECORD = {"format": 1, "title": "T", "status": "in_progress", "tags": ["code"], "dependencies": ["small"]}
RECORD |= {"closed": {"at": "2026", "report": "due"}, "cited_files": {"a.py": "0"}, "estimated_minutes": 1}
PIECES = [
    *(b"[" * 3000, b'{"a":' * 3000, b"a." * 3000, b"> " * 3000, b"9" * 5000, b"1e999", b"null", b"true", b"[]", b"{}"),
    *(b"\\ud800", b"\\u0000", b"\\U00110000", b"\xff", b"\0", b"\xef\xbb\xbf", b"\r", b'"', b"\\", b"../", b"!", b"\n"),
    b"<<<<<<< a\n=======\n>>>>>>> b\n",
]


def mutated(content, choices):
    for _ in range(choices.randint(1, 2)):
        # Right after a colon, a quote or an equals sign, a piece is likely to get past the first line of a parser.
        start = choices.choice([0, *(n + 1 for n, byte in enumerate(content) if byte in b':"= \n')])
        content = content[:start] + choices.choice(PIECES) + content[start + choices.choice([0, 0, 1, 5, 10**6]) :]
    return content


def hook(project, **event):
    return answer.handle_event(load_client("claude-code"), {"session_id": "s", **event}, str(project.root), os.environ)


@pytest.mark.parametrize("file", ["t/CHECKLIST.json", "t/TASK.json", "config.toml", "t/SOLUTION_PLAN.md"])
async def test_a_mutated_file_hides_nothing_else(project, agent, file):
    project.configure(CONFIG)
    project.put("t/TASK.json", json.dumps(RECORD))
    hook(project, hook_event_name="PostToolUse", tool_name="mcp__taskflow__edit_document", tool_input={"task_id": "t"})
    sound, choices = (project.store / file).read_bytes(), random.Random(file)
    for _ in range(60):
        project.put(file, mutated(sound, choices))
        assert "small | Small" in await agent.call("list_tasks")
        failed, reply = await agent.attempt("resume_task", task_id="t")
        assert reply.startswith(".tasks/config.toml" if failed else "Task 't'"), reply
        hook(project, hook_event_name="SessionStart")
        denial = hook(
            project, hook_event_name="PreToolUse", tool_name="Edit", tool_input={"file_path": str(project.root / "b")}
        )
        assert denial or not failed


@pytest.mark.parametrize(
    "text", ["a = " + "[" * 2000, "a." * 500_000 + "a = 1", "[claims]\nminutes = " + "9" * 5000], ids=len
)
async def test_a_config_that_would_crash_its_parser_is_reported_as_broken(project, agent, text):
    project.configure(text)
    assert (await agent.refusal("resume_task", task_id="t")).startswith(".tasks/config.toml: ")
