import subprocess

import pytest

from taskflow.store.repository import Repository


@pytest.mark.parametrize("flags", [[], ["--ref-format=reftable"]])
def test_the_branch_is_known_however_git_stores_its_refs(project, tmp_path, flags):
    if subprocess.run(["git", "init", "-b", "main", *flags], cwd=project.root, capture_output=True).returncode:
        pytest.skip("Git has had reftable since 2.45")
    project.commit()
    project.git("worktree", "add", "-b", "fix", str(tmp_path / "linked"))

    assert Repository(project.root).branch() == "ref: refs/heads/main"
    assert Repository(tmp_path / "linked").branch() == "ref: refs/heads/fix"
    project.git("switch", "--detach")
    assert Repository(project.root).branch() == ""
