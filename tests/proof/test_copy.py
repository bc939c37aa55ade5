"""The copy has what the tests need, runs its own source, and never reaches the user's files."""

import subprocess
import sys
import sysconfig
import venv

import pytest
from proof.harness import NODE, PYTEST, Work
from support.project import Project
from support.servers import posix_only

pytestmark = [pytest.mark.anyio, posix_only]


def make_environment(folder):
    """A virtual environment that has pytest. Returns its site-packages."""
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "pytest.pth").write_text(sysconfig.get_path("purelib"))
    return site


def fix_in(work, source="app.py"):
    return work.do({source: PYTEST.fixed, PYTEST.tests: work.failing_tests})


@pytest.mark.parametrize("place", [".venv", "../elsewhere"])
async def test_an_editable_install_runs_the_copys_source_and_its_generated_files(work, place):
    environment = (work.root / place).resolve()
    (make_environment(environment) / "app.pth").write_text(str(work.root / "src"))
    (work.root / "app.py").unlink()
    work.configure(PYTEST.run.replace(sys.executable, f"{environment}/bin/python"))
    work.old_tests, work.failing_tests = (f"import _version\n{text}" for text in (work.old_tests, work.failing_tests))
    files = {".gitignore": ".venv/\n_version.py\n", "src/_version.py": "", "src/app.py": PYTEST.buggy}
    work.start_from(files | {PYTEST.tests: work.old_tests})

    assert await fix_in(work, "src/app.py") == ("proved",)
    assert "t: proved" in work.verify()


async def test_a_workspaces_package_is_the_copys_own_through_its_link_in_node_modules(project, agent):
    work = Work(project, agent, NODE)
    tests = work.failing_tests.replace("../app", "@shop/app")
    (work.root / "node_modules/@shop").mkdir(parents=True)
    (work.root / "node_modules/@shop/app").symlink_to("../../packages/app")
    files = {".gitignore": "node_modules/\n", "node_modules/dep/index.js": "", "packages/app/index.js": NODE.buggy}
    work.start_from(files)

    changed = {"packages/app/index.js": NODE.fixed, "test/new.test.js": f'require("dep");\n{tests}'}
    assert await work.do(changed) == ("proved",)


async def test_the_tests_may_need_git_and_a_submodule(work, tmp_path):
    library = Project(tmp_path / "library")
    (library.root / "data.txt").write_text("here")
    library.commit()
    work.project.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "library")
    asking = "import subprocess\nassert b'v1' in subprocess.check_output(['git', 'describe', '--tags'])\n"
    work.start_from({"conftest.py": f"{asking}assert open('library/data.txt').read() == 'here'\n"})
    work.project.git("tag", "v1")

    assert await fix_in(work) == ("proved",)


async def test_a_withdrawn_draft_that_deletes_data_deletes_only_the_copys(work, tmp_path, monkeypatch):
    (outside := tmp_path / "outside").mkdir()
    (work.root / "linked").symlink_to(outside)
    (work.root / "ignored-link").symlink_to(outside)
    work.start_from({".gitignore": "data/\nignored-link\n.env\n", ".env": str(work.root / "data")})
    monkeypatch.setenv("DATA", str(work.root / "data"))
    folders = "['data', 'linked', 'ignored-link', os.environ['DATA'], open('.env').read()]"
    clearing = f"import os, glob\n[os.remove(f) for d in {folders} for f in glob.glob(d + '/*.db')]\n"
    await work.investigate()
    work.write("tests/test_draft.py", f"{clearing}def test_draft():\n    assert 1 + 1 == 3\n")
    await work.red()
    await work.plan()
    (work.root / "tests/test_draft.py").unlink()
    work.write("data/real.db", "x" * 21_000_000)
    (outside / "real.db").touch()
    work.fix()

    assert "tests_weakened" in await work.finish()
    assert ((work.root / "data/real.db").exists(), (outside / "real.db").exists()) == (True, True)


async def test_what_a_check_installs_or_caches_in_the_copy_stays_there(work, monkeypatch, tmp_path):
    make_environment(work.root / ".venv")
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "target"))
    site = "$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')"
    folders = f"{site} node_modules node_modules/.cache $CARGO_TARGET_DIR"
    work.configure(f"for each in {folders}; do mkdir -p $each; touch $each/new; done; {PYTEST.run}")
    work.start_from({".gitignore": ".venv/\nnode_modules/\n", "node_modules/.cache/old": ""})

    assert "Check 'tests' passed" in work.verify()
    assert not list(tmp_path.rglob("new"))


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
async def test_a_fix_in_a_file_that_git_overlooks_is_seen(work, flag):
    work.project.git("update-index", flag, "app.py")
    assert await fix_in(work) == ("proved",)


async def test_a_partial_clone_downloads_nothing(work, tmp_path):
    work.start_from({"far/away.py": "unneeded = 1\n"})
    work.project.git("config", "uploadpack.allowFilter", "true")
    clone = Project(tmp_path / "clone")
    clone.git("clone", "--filter=blob:none", "--sparse", work.root.as_uri(), ".")
    clone.git("sparse-checkout", "set", "tests", ".tasks")
    work.root.rename(tmp_path / "gone")
    async with clone.connect() as agent:
        assert await fix_in(Work(clone, agent, PYTEST)) == ("proved",)
    listed = subprocess.run(
        ["git", "rev-list", "--objects", "--missing=print", "HEAD"], cwd=clone.root, capture_output=True
    )
    assert b"\n?" in listed.stdout
