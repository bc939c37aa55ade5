"""`taskflow hook`, as a process that gets what Claude Code sends."""

import json
import os
import subprocess

import pytest
from support.project import TASKFLOW, Project
from support.servers import posix_only

pytestmark = pytest.mark.anyio


class Conversation:
    def __init__(self, project, session="one"):
        self.project, self.session = project, session

    def event(self, name, **fields):
        return json.dumps(
            {"session_id": self.session, "cwd": str(self.project.root), "hook_event_name": name, **fields}
        )

    def send(self, name, **fields):
        answer = self.project.cli(
            "hook", stdin=self.event(name, **fields), env={"CLAUDE_PROJECT_DIR": str(self.project.root)}
        )
        output = json.loads(answer)["hookSpecificOutput"] if answer else {"hookEventName": name}
        assert output.pop("hookEventName") == name
        return output

    def brief(self, source="startup"):
        return self.send("SessionStart", source=source).get("additionalContext")

    def called(self, tool, **arguments):
        assert not self.send("PostToolUse", tool_name=f"mcp__taskflow__{tool}", tool_input=arguments)
        return self

    def denial(self, path="src/app.py", tool="Write", **fields):
        sent = {"notebook_path" if tool == "NotebookEdit" else "file_path": str(self.project.root / path)}
        output = self.send("PreToolUse", tool_name=tool, tool_input=sent, **fields)
        # An answer of "allow" would skip the user's own permission prompts.
        assert output.get("permissionDecision", "deny") == "deny"
        return output.get("permissionDecisionReason")


def begin(project, task_id="login", gates='edits = "task"'):
    project.configure(f"[gates]\n{gates}\n")
    project.put(f"{task_id}/INVESTIGATION.md", "# Slow login\n\nThe cache is cold.\n")
    return Conversation(project, task_id).called("write_investigation", task_id=task_id)


def test_in_a_project_without_a_store_nothing_is_said_or_created(project):
    talk = Conversation(project).called("write_investigation", task_id="login")

    assert (talk.brief(), talk.denial()) == (None, None)
    assert list(project.root.iterdir()) == []


async def test_the_brief_is_under_a_kilobyte_whatever_the_task_holds(project, agent):
    task_id = "長" * 66
    await agent.prepare(task_id, *(f"{number}{'項' * 900}" for number in range(5)))
    project.put(f"{task_id}/INVESTIGATION.md", f"# {'題' * 900}\n")

    brief = Conversation(project).brief()

    assert task_id in brief
    assert "resume_task" in brief
    assert len(brief.encode()) < 1000


async def test_a_task_that_was_worked_on_here_gets_a_brief_until_it_is_closed(project, agent):
    await agent.prepare("old", "Step", status="done")
    assert "phase review" in Conversation(project).brief()

    await agent.call("complete_task", task_id="old")
    await agent.plan("dropped")
    await agent.call("complete_task", task_id="dropped", outcome="dropped", summary="Not a bug.")

    assert Conversation(project).brief() is None


async def test_after_compaction_the_brief_is_of_the_conversations_own_task(project, agent):
    talk = begin(project)
    os.utime(project.store / "login/INVESTIGATION.md", (0, 0))
    await agent.prepare("newer", "Step")

    assert "'login'" in talk.brief("compact")
    assert "'newer'" in Conversation(project).brief()


async def test_edits_wait_for_a_checklist_that_is_approved_and_current(project, agent):
    talk = begin(project, gates='edits = "task"\napproval = true')
    assert "write_solution_plan" in talk.denial()

    await agent.plan("login")
    assert "approve login" in talk.denial(tool="Edit")

    project.cli("approve", "login")
    await agent.call("write_checklist", task_id="login")
    assert "write_checklist" in talk.denial(tool="NotebookEdit")

    await agent.call("add_checklist_item", task_id="login", task_label="Step")
    assert talk.denial() is None

    project.put("login/INVESTIGATION.md", "It was the database.")
    assert "stale" in talk.denial(tool="MultiEdit")


async def test_each_conversation_follows_the_task_that_it_last_wrote_to_or_claimed_from(project, agent):
    await agent.prepare("42", "Step")
    early, other = begin(project), Conversation(project)
    assert other.called("read_investigation", task_id="login").denial() is None
    assert other.called("write_checklist", task_id="../nowhere").denial() is None

    assert "'login'" in other.called("edit_document", task_id=None, taskId="login").denial()
    assert other.called("claim_checklist_item", id=42).denial() is None
    assert "'login'" in early.denial()


@pytest.mark.parametrize("ending", ["dropped", "paused", "archived"])
def test_the_binding_ends_with_the_task(project, ending):
    talk = begin(project)

    if ending == "archived":
        (project.store / "_archive").mkdir()
        (project.store / "login").rename(project.store / "_archive/login")
    else:
        project.put("login/TASK.json", json.dumps({"status": ending}))

    assert talk.denial() is None


async def test_always_also_denies_a_conversation_without_a_task(project, agent):
    project.configure('[gates]\nedits = "always"\n')
    await agent.prepare("login", "Step")
    talk = Conversation(project)

    assert "write_investigation" in talk.denial()
    assert talk.called("claim_checklist_item", task_id="login").denial() is None


def test_with_the_gate_off_only_the_investigator_and_the_architect_are_held_back(project):
    talk = begin(project, gates="")

    assert talk.denial(agent_type="implementer") is None
    assert talk.denial(".tasks/login/CHECKLIST.json") is None
    assert "architect" in talk.denial(agent_type="architect")
    assert "investigator" in talk.denial(agent_type="investigator")
    assert talk.denial("tests/test_login.py", agent_type="investigator") is None


def test_allowed_paths_the_tasks_markdown_and_files_outside_stay_open(project):
    talk = begin(project, gates='edits = "task"\nedits_allow = ["spec/**", "*.md"]')

    for path in ("spec/deep/login.rb", "docs/a.md", ".tasks/login/SOLUTION_PLAN.md", "../shop-2/app.py"):
        assert talk.denial(path) is None, path
    for path in ("tests/test_login.py", "spec/../app.py"):
        assert talk.denial(path), path


@posix_only
def test_a_link_is_judged_by_where_it_leads(project):
    talk = begin(project)
    (project.root / "tests").symlink_to("src")

    assert "src/app.py" in talk.denial("tests/app.py")


async def test_the_stores_own_files_are_closed_except_for_repair(project, agent):
    await agent.prepare("login", "Step")
    project.configure('[gates]\nedits = "task"\nedits_allow = ["**"]\n')
    talk = Conversation(project)

    assert "user's to edit" in talk.denial(".tasks/config.toml")
    assert "user's to edit" in talk.denial(".tasks/_templates/done.md")
    assert "write_checklist" in talk.denial(".tasks/new/CHECKLIST.json")
    for name in ("login/CHECKLIST.json", "login/TASK.json"):
        assert "directly" in talk.denial(f".tasks/{name}")
        project.put(name, "<<<<<<< ours\n")
        assert talk.denial(f".tasks/{name}") is None
    project.put("login/TASK.json", '{"format": 99}')
    assert "Upgrade" in talk.denial(".tasks/login/TASK.json")


@pytest.mark.parametrize(
    ("gates", "key"),
    [
        ('edit = "task"', "gates.edit'"),
        ("edits = true", "gates.edits"),
        ('edits = "task"\nedits_allow = ["!"]', "edits_allow"),
    ],
)
def test_an_invalid_config_denies_and_names_the_key(project, gates, key):
    talk = begin(project, gates=gates)

    assert key in talk.denial()
    assert talk.denial("../elsewhere.py") is None
    assert "'login'" in talk.brief()


CUT_OFF_EDITS = {
    "claude-code": '{"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"content": "x = ',
    "codex": '{"hook_event_name":"PreToolUse","tool_name":"apply_patch","tool_input":{"command":"*** Begin',
    "gemini": '{"hook_event_name":"BeforeTool","tool_name":"write_file","tool_input":{',
    "opencode": '{"event":"before-tool","tool":"edit","argum',
}


@pytest.mark.parametrize("client", CUT_OFF_EDITS)
def test_an_edit_that_the_hook_cannot_decide_on_is_held_while_the_gate_is_on(project, client):
    def answer(status):
        return project.cli("hook", "--client", client, stdin=CUT_OFF_EDITS[client], status=status)

    assert "held nothing back" in answer(1)
    project.configure('[gates]\nedits = "task"\n')
    assert "holds back this edit, because its hook failed" in answer(2)


def test_a_fault_in_finding_the_store_holds_an_edit_and_names_the_cause(project):
    edit = begin(project).event("PreToolUse", tool_name="Write", tool_input={"file_path": "app.py"})

    assert "is not an existing folder" in project.cli("hook", stdin=edit, env={"TASKFLOW_WORKING_DIR": "no"}, status=2)


@pytest.mark.parametrize("event", ["", '{"hook_event_name": "Stop", ', '{"hook_event_name": "PreToolUse", "tool_na'])
def test_a_hook_that_fails_on_anything_else_holds_nothing_back_and_says_so(project, event):
    project.configure('[gates]\nedits = "always"\n')

    assert "held nothing back" in project.cli("hook", stdin=event, status=1)


def test_an_edit_that_names_no_file_counts_as_one_of_source(project):
    edit = {"tool_name": "Edit", "tool_input": {"renamed_key": "app.py"}}

    assert "write_solution_plan" in begin(project).send("PreToolUse", **edit)["permissionDecisionReason"]
    assert Conversation(project, "unbound").send("PreToolUse", **edit) == {}


def test_the_store_is_found_wherever_the_agent_has_gone(project, tmp_path):
    assert "'login'" in begin(project).denial(cwd=str(tmp_path))


@pytest.mark.parametrize(
    "entry", [{"env": {"TASKFLOW_WORKING_DIR": "../shop"}}, {"args": ["--toolsets", "all", "../shop"]}]
)
def test_in_a_worktree_the_hooks_follow_the_server_entry_to_a_shared_store(project, tmp_path, entry):
    begin(project)
    worktree = Project(tmp_path / "worktree")
    (worktree.root / ".mcp.json").write_text(
        json.dumps({"mcpServers": {"taskflow": {"command": "taskflow-mcp", **entry}}})
    )

    talk = Conversation(worktree).called("write_investigation", task_id="login")

    assert "'login'" in talk.denial()
    assert talk.denial("tests/test_login.py") is None
    assert not worktree.store.exists()


def test_a_project_that_is_one_folder_of_a_repository_minds_only_that_folder(project):
    begin(Project(project.root / "api"))
    entry = {"command": "taskflow-mcp", "args": ["api"]}
    (project.root / ".mcp.json").write_text(json.dumps({"mcpServers": {"taskflow": entry}}))
    talk = Conversation(project, "login")

    assert "'login'" in talk.denial("api/app.py")
    assert talk.denial("api/tests/test_login.py") is None
    assert talk.denial("website/app.js") is None


async def test_no_hook_imports_a_slow_library(project, agent):
    await agent.prepare("login", "Step")
    project.put("login/SOLUTION_PLAN.md", "Changed.")
    project.configure('[gates]\nedits = "task"\n')
    talk = Conversation(project)
    events = [
        talk.event("PostToolUse", tool_name="mcp__taskflow__edit_document", tool_input={"task_id": "login"}),
        talk.event("SessionStart"),
        talk.event("PreToolUse", tool_name="Write", tool_input={"file_path": "app.py"}),
    ]
    for event in events:
        environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        done = subprocess.run(
            [TASKFLOW, "hook"], input=event, env=environment, capture_output=True, text=True, check=True
        )
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

        assert "taskflow.workflow.gates.edit_gate" in imported
        assert imported.isdisjoint({"mcp", "pydantic", "jsonschema", "structlog", "markdown_it", "asyncio", "click"})
    assert "stale" in done.stdout


def test_in_a_worktree_that_claude_code_entered_paths_count_from_its_top(project):
    talk, tree = begin(project), ".claude/worktrees/x"

    assert talk.denial(f"{tree}/tests/test_app.py") is None
    assert "edit of src/app.py" in talk.denial(f"{tree}/src/app.py")
    assert "directly" in Conversation(project, "unbound").denial(f"{tree}/.tasks/old/CHECKLIST.json")
