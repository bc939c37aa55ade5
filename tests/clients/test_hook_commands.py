"""Hook commands that a person has extended into longer shell lines."""

import json
import shlex

import pytest
from support.project import TASKFLOW
from support.servers import posix_only

from taskflow.clients.adapters import load_client
from taskflow.clients.doctor.examine import diagnose_client
from taskflow.store.workspace import Workspace

pytestmark = posix_only

OURS = shlex.quote(TASKFLOW)
LINES = [
    ". ~/.profile && {} hook",
    'cd "$CLAUDE_PROJECT_DIR" && {} hook',
    "cd 'a; b';{} hook;true",
    "cat | {} hook|tee -a log",
    "X=1 Y='a b' {} hook",
    "env -u Y X=/a/b {} -C '/my shop' hook",
    "(cd /tmp && {} hook)",
    "{{ exec timeout 5 {} hook; }} 2>&1",
    "if true; then {} hook; fi",
    "2>/dev/null {} hook>log # it's ours",
    'cd "$(git rev-parse --show-toplevel)"\n{} \\\n hook',
]


@pytest.fixture(autouse=True)
def initialised(project, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    project.cli("init")


def set_hooks(project, line):
    path = project.root / ".claude/settings.json"
    settings = json.loads(path.read_text())
    for [group] in settings["hooks"].values():
        group["hooks"][0]["command"] = line
    path.write_text(json.dumps(settings))


def hook_commands(project):
    events = json.loads((project.root / ".claude/settings.json").read_text())["hooks"].values()
    return {hook["command"] for groups in events for group in groups for hook in group["hooks"]}


def problem(project):
    [finding] = diagnose_client(Workspace(project.root), load_client("claude-code"))
    return finding.remedy and finding.fact


@pytest.mark.parametrize("line", LINES[:2])
def test_doctor_accepts_a_hook_that_prepares_its_shell_first(project, line):
    set_hooks(project, line.format(OURS))

    assert "hooks, sub-agents and /taskflow are installed" in project.cli("doctor")


@pytest.mark.parametrize("line", LINES)
def test_a_moved_program_is_found_in_a_longer_line_and_force_replaces_nothing_else(project, line):
    set_hooks(project, line.format("'/old place/taskflow'"))
    assert problem(project) == "the hooks run /old place/taskflow, which isn't there"

    project.cli("init", "--force")

    assert hook_commands(project) == {line.format(OURS)}
    assert problem(project) is None


@pytest.mark.parametrize(
    "line",
    [
        ". ~/.profile && taskflow hook",
        "PATH=/opt/bin taskflow hook",
        "cd tools && ./taskflow hook",
        '"$CLAUDE_PROJECT_DIR"/bin/taskflow hook',
        "sh -lc 'taskflow hook'",
        "answer=$(taskflow hook); echo $answer",
    ],
)
def test_a_program_that_only_the_shell_could_find_is_no_problem_and_gets_no_second_hook(project, line):
    set_hooks(project, line)
    project.cli("init")

    assert hook_commands(project) == {line}
    assert problem(project) is None


@pytest.mark.parametrize(
    ("line", "cause", "fixed"),
    [
        ("cd /tmp && taskflow hook", "taskflow, which isn't there", "cd /tmp && {} hook"),
        ("X=1 no-such-launcher run taskflow hook", "no-such-launcher, which isn't there", "X=1 {} hook"),
        ("'/old place/taskflow hook", "unclosed quote", "{} hook"),
        ('taskflow hook -C "/shop', "unclosed quote", "{} hook -C /shop"),
    ],
)
def test_a_line_that_cannot_run_is_reported_and_force_fixes_it(project, line, cause, fixed):
    set_hooks(project, line)
    assert cause in problem(project)

    project.cli("init", "--force")

    assert hook_commands(project) == {fixed.format(OURS)}


@pytest.mark.parametrize("line", ["echo 'run taskflow hook now'", "my-taskflow hook", "taskflow list; hook", "'", ""])
def test_a_hook_that_does_not_call_ours_is_left_alone(project, line):
    set_hooks(project, line)

    project.cli("init", "--force")

    assert hook_commands(project) == {line, f"{OURS} hook"}


def test_remove_keeps_a_line_that_also_runs_the_users_commands(project):
    set_hooks(project, line := f"./audit.sh && {OURS} hook")

    assert "--force removes it" in project.cli("init", "--remove")
    assert hook_commands(project) == {line}
    project.cli("init", "--remove", "--force")
    assert not (project.root / ".claude").exists()
