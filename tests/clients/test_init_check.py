import os
import subprocess
import tomllib

import pytest
from support import small_fix
from support.people import trust_checks
from support.project import TASKFLOW

from taskflow.clients.install.test_commands import candidates
from taskflow.host import trust
from taskflow.registry import open_workspace

PACKAGE = '{"scripts": {"test": "node --test"}}'


def untrusted(project):
    workspace = open_workspace(project.root)
    return trust.untrusted(workspace, workspace.config().checks)


def settings(project):
    return tomllib.loads(project.text("config.toml"))


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"pyproject.toml": "[tool.pytest.ini_options]"}, ["pytest -q"]),
        ({"tests/unit/test_a.py": "", ".venv/bin/pytest": ""}, [".venv/bin/python -m pytest -q"]),
        ({"pytest.ini": "", "uv.lock": ""}, ["uv run pytest -q"]),
        ({"pyproject.toml": "[tool.poetry.group.dev.dependencies]\npytest = '*'"}, ["poetry run pytest -q"]),
        ({"manage.py": "DJANGO_SETTINGS_MODULE", "Pipfile": ""}, ["pipenv run python manage.py test"]),
        ({"tox.ini": "[testenv]\ncommands = python -m unittest"}, ["tox"]),
        ({"tox.ini": "[flake8]"}, []),
        ({"package.json": PACKAGE}, ["npm test"]),
        ({"package.json": PACKAGE, "pnpm-lock.yaml": ""}, ["pnpm test"]),
        ({"package.json": '{"packageManager": "yarn@4.1.0", "scripts": {"test": "jest"}}'}, ["yarn test"]),
        ({"package.json": PACKAGE, "shop/tests/test_a.py": ""}, ["pytest -q", "npm test"]),
        ({"package.json": r'{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}'}, []),
        ({"go.mod": "", "Makefile": "test:\n"}, ["go test ./..."]),
        ({"Cargo.toml": ""}, ["cargo test"]),
        ({"Cargo.toml": "[package]\n[workspace]\n"}, ["cargo test --workspace"]),
        ({"Makefile": "all:\ntest: all\n"}, ["make test"]),
        ({"Makefile": "test := 1\n", "pyproject.toml": ""}, []),
    ],
)
def test_the_test_commands_are_recognised(project, files, commands):
    for name, text in files.items():
        (project.root / name).parent.mkdir(parents=True, exist_ok=True)
        (project.root / name).write_text(text)

    assert candidates(project.root) == commands


def test_it_names_every_candidate_or_else_the_flag(project):
    assert "taskflow init --check TEST_COMMAND" in project.cli("init", "--dry-run")
    (project.root / "pytest.ini").touch()
    (project.root / "package.json").write_text(PACKAGE)

    assert "--check 'pytest -q'` or `taskflow init --check 'npm test'`" in project.cli("init", "--dry-run")


def test_without_a_terminal_it_is_a_comment_which_remove_recognises_in_any_clone(project, tmp_path):
    (project.root / "go.mod").touch()

    assert "taskflow init --check 'go test ./...'" in project.cli("init", stdin="y\n")

    assert '# run = "go test ./..."' in project.text("config.toml")
    assert settings(project) == {"gates": {"edits": "task"}}
    assert "Removed .tasks/config.toml" in project.cli("init", "--remove", env={"TASKFLOW_HOME": str(tmp_path / "h")})


def test_accepting_at_a_terminal_writes_and_trusts_it_and_asks_for_proofs(project):
    (project.root / "Cargo.toml").touch()
    ours, theirs = os.openpty()
    os.write(ours, b"y\n")
    subprocess.run([TASKFLOW, "init"], cwd=project.root, stdin=theirs, stderr=theirs, check=True, timeout=120)
    os.close(ours)
    os.close(theirs)

    assert settings(project) == {
        "gates": {"edits": "task", "proof": "explain"},
        "checks": {"tests": {"run": "cargo test"}},
    }
    assert untrusted(project) == []


def test_only_the_given_command_gains_trust_and_remove_takes_it_back(project):
    mine = '# Ours.\n[gates]\nproof = "require"  # Strict.\n\n[checks.lint]\nrun = "lint"\n'
    project.configure(mine)
    trust_checks(project)
    project.configure(original := f'{mine}[checks.cloned]\nrun = "cloned"\n')
    assert "Would trust" in project.cli("init", "--check", 'say "hi"', "--dry-run")
    assert project.text("config.toml") == original

    assert "Not trusted yet: 'cloned'" in project.cli("init", "--check", 'say "hi"')

    written = project.text("config.toml")
    assert written.startswith(original)
    assert settings(project)["checks"]["tests"] == {"run": 'say "hi"'}
    assert untrusted(project) == ["cloned"]
    project.cli("init", "--remove")
    assert project.text("config.toml") == original
    project.configure(written)
    assert untrusted(project) == ["cloned", "tests"]


def test_a_config_in_another_style_is_extended_for_any_client(project):
    project.configure('gates = { proof = "off" }  # Later.\r\nchecks.lint.run = "lint"\r\n')

    project.cli("init", "--client", "codex", "--check", "true")

    assert settings(project) == {
        "gates": {"proof": "explain"},
        "checks": {"lint": {"run": "lint"}, "tests": {"run": "true"}},
    }
    assert "# Later.\r\n" in project.text("config.toml")


def test_a_bare_pytest_draws_a_warning_where_the_project_has_its_own(project):
    (project.root / "pytest.ini").touch()
    assert "Warning" not in project.cli("init", "--dry-run", "--check", "pytest -x")
    (project.root / ".venv/bin").mkdir(parents=True)
    (project.root / ".venv/bin/pytest").touch()

    assert "You may mean `.venv/bin/python -m pytest -x`" in project.cli("init", "--dry-run", "--check", "pytest -x")
    assert "Warning" not in project.cli("init", "--dry-run", "--check", ".venv/bin/pytest -x")


def test_it_runs_the_check_once_and_given_again_replaces_it(project):
    assert "but names no tests" in project.cli("init", "--check", "true")
    assert "'nope' is not installed" in project.cli("init", "--check", "nope")
    (project.root / "test_login.py").write_text(small_fix.TEST)
    (project.root / "login.py").write_text(small_fix.FIX)

    assert "found 1 test: all pass" in project.cli("init", "--check", small_fix.CHECK)

    assert settings(project)["checks"] == {"tests": {"run": small_fix.CHECK}}
    project.configure('[checks.tests]\nrun = "true"\n')
    assert untrusted(project) == ["tests"]


def test_a_red_suite_is_offered_allow_known_failures(project):
    (project.root / "test_login.py").write_text(small_fix.TEST)
    (project.root / "login.py").write_text("TIMEOUT = 1\n")
    assert "add `allow_known_failures = true`" in project.cli("init", "--check", small_fix.CHECK)

    ours, theirs = os.openpty()
    os.write(ours, b"y\n")
    command = [TASKFLOW, "init", "--check", small_fix.CHECK]
    subprocess.run(command, cwd=project.root, stdin=theirs, stderr=theirs, check=True, timeout=120)
    os.close(ours)
    os.close(theirs)

    assert settings(project)["checks"]["tests"] == {"run": small_fix.CHECK, "allow_known_failures": True}
