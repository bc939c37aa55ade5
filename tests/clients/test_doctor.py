import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from support.people import set_check
from support.project import TASKFLOW, TASKFLOW_MCP, Project
from support.roles import TOOLS
from support.servers import posix_only


@pytest.fixture(autouse=True)
def not_on_path(monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")


def set_server(project, **entry):
    (project.root / ".mcp.json").write_text(json.dumps({"mcpServers": {"taskflow": entry}}))


def answering(project, answer):
    """Run doctor at a terminal. Returns the question and the findings."""
    ours, theirs = os.openpty()
    os.write(ours, f"{answer}\n".encode())
    done = subprocess.run(
        [TASKFLOW, "doctor", "--json"],
        cwd=project.root,
        stdin=theirs,
        stderr=theirs,
        stdout=subprocess.PIPE,
        timeout=120,
    )
    shown = os.read(ours, 65_536).decode()
    os.close(ours)
    os.close(theirs)
    return shown, json.loads(done.stdout)


def problems(project):
    return [finding for finding in json.loads(project.cli("doctor", "--json", status=1)) if finding["remedy"]]


def test_it_says_which_project_is_in_force_and_why_and_creates_nothing(project):
    project.commit()
    (project.root / "src").mkdir()

    report = project.cli("doctor", cwd=project.root / "src")

    assert f"{project.root} (the top of this git work tree)" in report
    assert "edits = off" in report
    assert "started, and lists 19 tools" in report
    assert {path.name for path in project.root.iterdir()} == {".git", "src"}


def test_it_starts_the_server_as_configured_and_examines_the_store_that_this_serves(project, tmp_path):
    main = Project(tmp_path / "main")
    main.configure("[gates]\napproval = true\n")
    set_server(project, command=TASKFLOW_MCP, args=["--role", "qa-specialist", "${SHARED}"])

    report = project.cli("doctor", env={"SHARED": str(main.root)})

    assert f"at {main.root}" in report
    assert "approval = true" in report
    assert f"lists {len(TOOLS['qa-specialist'])} tools" in report


@posix_only
def test_the_commands_that_it_prints_mend_a_clone_of_a_teammates_setup(project):
    project.commit()
    project.cli("init", "--git")
    project.git("config", "--remove-section", "merge.taskflow")
    set_server(project, command="/home/teammate/start-mcp.sh")
    settings = project.root / ".claude/settings.json"
    settings.write_text(re.sub(r'"[^"]+ hook"', '"/home/teammate/taskflow hook"', settings.read_text()))
    shutil.rmtree(project.root / ".claude/agents")

    found = problems(project)

    assert [finding["subject"] for finding in found] == ["Server", "Claude Code", "Git"]
    for finding in found:
        subprocess.run(re.search("`(.+)`", finding["remedy"])[1], shell=True, cwd="/", check=True)
    assert "FAIL" not in project.cli("doctor")


@posix_only
def test_a_server_that_fails_is_quoted_and_the_other_problems_are_still_found(project):
    set_server(project, command=sys.executable, args=["-c", "raise SystemExit('No module named mcp')"])
    set_check(project, "true", trusted=False)
    project.configure(project.text("config.toml") + '[gates]\nedits = "task"\n')
    project.put("login/CHECKLIST.json", "[")

    facts = {finding["subject"]: finding["fact"] for finding in answering(project, "y")[1] if finding["remedy"]}

    assert "said: No module named mcp" in facts["Server"]
    assert "'login'" in facts["Store"]
    assert "not trusted" in facts["Checks"]
    assert "no hook enforces it" in facts["Claude Code"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".tasks/config.toml", "[gates]\naproval = true", "gates.aproval"),
        (".mcp.json", "{", ".mcp.json, line 1"),
        (".claude/settings.local.json", '{"disableAllHooks": true}', "disableAllHooks"),
    ],
)
def test_a_file_that_spoils_the_setup_is_named(project, name, content, cause):
    project.cli("init")
    (project.root / name).write_text(content)

    assert cause in project.cli("doctor", status=1)


@posix_only
@pytest.mark.parametrize(
    "entry",
    [
        {"command": "./taskflow-mcp"},
        {"command": "taskflow-mcp", "env": {"PATH": "{root}"}},
        {"command": TASKFLOW_MCP, "env": {"PYTHONPATH": "{root}"}},
        {"command": TASKFLOW_MCP, "args": ["--demo"]},
    ],
)
def test_anything_but_our_own_server_is_shown_and_not_run_without_a_terminal(project, entry):
    (project.root / "taskflow-mcp").write_text("#!/bin/sh\n: > ran\n")
    (project.root / "taskflow-mcp").chmod(0o755)
    (project.root / "sitecustomize.py").write_text("open('ran', 'w').close()")
    set_server(project, **json.loads(json.dumps(entry).replace("{root}", str(project.root))))

    report = project.cli("doctor", stdin="y\n")

    assert re.search(f"skip Server .*{re.escape(entry['command'])}.* was not run", report)
    assert all(f"{name}=" in report for name in entry.get("env", ()))
    assert not (project.root / "ran").exists()


@posix_only
def test_the_question_shows_the_whole_command_as_text_and_enter_means_no(project):
    set_server(project, command="/bin/sh", args=["-c", ": > ran #\r\x1b[2K"])

    question, _ = answering(project, "")

    assert r": > ran #\r\x1b[2K" in question
    assert not (project.root / "ran").exists()


@posix_only
def test_it_tries_the_merge_driver_and_init_repairs_one_from_an_older_version(project):
    project.commit()
    project.cli("init", "--git", "--client", "cursor")
    set_server(project, command="true")  # So that no time goes into starting a server.
    older = "{} merge-driver %O %A %B %P || {{ test $? -ge 126 && git merge-file -L ours -L base -L theirs %A %O %B; }}"

    for program, cause in ((f"{sys.executable} -S {TASKFLOW}", "No module named"), (TASKFLOW, "older version")):
        project.git("config", "merge.taskflow.driver", older.format(program))
        [problem] = problems(project)
        assert cause in problem["fact"]

    project.cli("init", "--git", "--client", "cursor")
    assert "merged a sample" in project.cli("doctor")


def test_it_runs_the_trusted_checks_only_and_says_what_fails(project):
    set_server(project, command="true")
    set_check(project, "echo No database; exit 3")
    project.configure(project.text("config.toml") + '[checks.cloned]\nrun = ": > ran"\n')

    untrusted, failing = problems(project)

    assert "'cloned'" in untrusted["fact"]
    assert not (project.root / "ran").exists()
    assert "No database" in failing["fact"]
    assert "[checks.tests]" in failing["remedy"]


@posix_only
@pytest.mark.parametrize("rule", [".*", "*.json"])
def test_init_and_doctor_say_how_to_commit_what_a_broad_rule_ignores(project, rule):
    project.commit()
    (project.root / ".gitignore").write_text(f"{rule}\n")
    report = project.cli("init")
    project.put("login/TASK.json", "{}")

    store, setup = problems(project)

    assert f"`{rule}` in .gitignore, line 1" in store["fact"]
    assert store["remedy"] in report
    assert setup["fact"] in report
    (project.root / ".gitignore").write_text("\n".join([rule, *re.findall("`(.+?)`", store["remedy"])]))
    subprocess.run(re.search("`(.+)`", setup["remedy"])[1], shell=True, cwd="/", check=True)
    project.commit()
    assert {".mcp.json", ".tasks/config.toml", ".tasks/login/TASK.json"} <= {*project.git("ls-files").split()}
    assert "Warning" not in project.cli("init")


def test_a_rule_that_names_our_files_is_the_users_choice(project):
    project.commit()
    (project.root / ".gitignore").write_text(".tasks/\n.claude/*\n.mcp.json\n")

    assert "Warning" not in project.cli("init")
