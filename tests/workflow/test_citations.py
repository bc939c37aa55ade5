import os
import re
import tracemalloc

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.anyio

FILES = ["a.py", "Makefile", "src/b-c_d.test.ts", "app/[id]/page.tsx", "app/(shop)/x.ts", "源/文件.py", "_private.py"]
SETTINGS = ["{}", "`{}`", "({})", "**{}**", "_{}_", '"{}"', "“{}”", "[{}](x)", "[here]({})", "{}.", "{}, and", "{}:7"]
SETTINGS += ["|{}|", "- {}: text", "see:{}", "file={}", "here—{}", "原因：{}。", "at f ({}:2)", "```\n{}\n```"]
shares_its_project = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)


@pytest.fixture(autouse=True)
def source_files(project):
    for name in [*FILES, "my docs/read me.md"]:
        (project.root / name).parent.mkdir(parents=True, exist_ok=True)
        (project.root / name).write_bytes(b"one\ntwo\nthree")


async def wrong(agent, text):
    reply = await agent.call("write_investigation", task_id="t", content=text)
    return set(re.findall(r"'([^']+:\d+) \(", reply))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a.py:1 a.py:3 ./a.py:L2 a.py:1-3 src\\b-c_d.test.ts:2 `my docs/read me.md:3` 在a.py:1。", []),
        ("a.py:0 a.py:2-4 `my docs/read me.md:9` 在a.py:5中", ["a.py:0", "a.py:4", "my docs/read me.md:9", "a.py:5"]),
        ("gone.py:1 src/gone.weird:2", ["gone.py:1", "src/gone.weird:2"]),
        ("localhost:3000 http://x.dev/a.js:80 10.0.0.1:22 12:30 16:9 library/node:20 2026-01-01T10:30:00", []),
        ("example.com:443 db.example.de:5432 me@host.fr:22 redis.default.svc:6379 {self.timeout:30}", []),
    ],
)
async def test_citations_that_do_not_exist_are_named(agent, project, text, expected):
    assert await wrong(agent, text) == set(expected)
    assert project.text("t/INVESTIGATION.md") == text


@shares_its_project
@given(st.lists(st.tuples(st.sampled_from(FILES), st.integers(1, 6), st.sampled_from(SETTINGS)), max_size=8))
async def test_a_citation_is_understood_whatever_prose_surrounds_it(agent, project, cited):
    # An underscore before an underscore is bold, not italics.
    cited = [(name, line, around) for name, line, around in cited if not name[0] == around[0] == "_"]
    text = "\n".join(f"Look {around.format(f'{name}:{line}')} now" for name, line, around in cited)
    assert await wrong(agent, text) == {f"{name}:{line}" for name, line, _ in cited if line > 3}


@shares_its_project
@given(st.lists(st.sampled_from([*FILES, *"`:/\\()[] \n\0~-1²٣", "..", "C:", ":9" * 3, "x" * 280]) | st.text()))
async def test_no_text_makes_the_write_fail(agent, pieces):
    await wrong(agent, "".join(pieces))


async def test_nothing_outside_the_project_is_read(agent, project):
    outside = project.root.parent / "private.py"
    outside.write_text("one\n", encoding="utf-8")
    (project.root / "link.py").symlink_to(outside)
    for name in ("../private.py", "link.py", outside):
        reply = await agent.call("write_investigation", task_id="t", content=f"{name}:50")
        assert "Warning: These citations don't exist" in reply
        assert "it has" not in reply
        assert not (project.store / "t/TASK.json").exists()


async def test_citing_a_pipe_does_not_hang(agent, project):
    os.mkfifo(project.root / "pipe.py")
    assert await wrong(agent, "pipe.py:1") == {"pipe.py:1"}


async def test_resume_names_cited_files_that_changed_until_implementation_starts(agent, project):
    await agent.prepare("t", "step")
    await wrong(agent, "a.py:1 Makefile:1 _private.py:1")
    (project.root / "a.py").write_bytes(b"changed")
    (project.root / "Makefile").unlink()
    (project.root / "_private.py").write_bytes(b"one\r\ntwo\r\nthree")
    assert "changed since the investigation: 'Makefile', 'a.py'." in await agent.call("resume_task")
    await agent.set_item("t", "step", "in-progress")
    assert "Cited files" not in await agent.call("resume_task")


async def test_confirming_the_investigation_accepts_the_changed_files(agent, project):
    await wrong(agent, "a.py:3")
    (project.root / "a.py").write_bytes(b"one\ntwo")
    assert "a.py:3" in await agent.call("confirm_document", task_id="t", document="investigation")
    assert "Cited files" not in await agent.call("resume_task")


def put(project, *names):
    for name in names:
        (project.root / name).parent.mkdir(parents=True, exist_ok=True)
        (project.root / name).write_bytes(b"one\ntwo\nthree")


async def cite(agent, text):
    return await agent.call("write_investigation", task_id="t", content=text)


@pytest.mark.parametrize("has_git", [True, False])
async def test_a_unique_ending_is_checked_and_watched(agent, project, has_git):
    put(project, "backend/app/my_cache.py", "backend/app/not_my_cache.py", "node_modules/x/my_cache.py")
    (project.root / ".gitignore").write_text("node_modules\n", encoding="utf-8")
    if has_git:
        project.commit()
    starts = ["", "app/", "./", "/backend/app/", "backend/.../", "@/app/", "../../backend/app/", "shop/backend/app/"]
    for name in [*(f"{start}my_cache.py" for start in starts), r"my\_cache.py"]:
        assert "Warning" not in await cite(agent, f"See `{name}:2`"), name
        assert list(project.json("t/TASK.json")["cited_files"]) == ["backend/app/my_cache.py"], name
    assert "Warning" not in await cite(agent, "See `read me.md:2`")
    assert await wrong(agent, "my_cache.py:4 pp/my_cache.py:1") == {"my_cache.py:4", "pp/my_cache.py:1"}
    (project.root / "backend/app/my_cache.py").write_bytes(b"changed")
    assert "'backend/app/my_cache.py'" in await agent.call("resume_task")


async def test_several_matches_are_named_unless_the_document_spells_one_out(agent, project):
    put(project, "api/cache.py", "web/cache.py", "old/cache.py")
    project.commit()
    (project.root / "old/cache.py").unlink()
    assert "several files: 'cache.py:2 (api/cache.py, web/cache.py)'" in await cite(agent, "cache.py:2")
    assert "Warning" not in await cite(agent, "Read web/cache.py. It fails at cache.py:2.")
    assert list(project.json("t/TASK.json")["cited_files"]) == ["web/cache.py"]


async def test_endings_are_found_in_new_files_and_nested_repositories(agent, project):
    put(project, "lib/src/vendored.py", "scripts/redis")
    project.git("-C", "lib", "init")
    project.git("-C", "lib", "add", ".")
    project.git("-C", "lib", "commit", "-m", "Start")
    project.commit()
    put(project, "src/new.py", "other/src/nested.py")
    project.git("-C", "other", "init")
    assert "Warning" not in await cite(agent, "vendored.py:1 new.py:1 nested.py:1 redis:6379")
    assert len(project.json("t/TASK.json")["cited_files"]) == 3


async def test_a_large_file_is_read_in_pieces(agent, project):
    (project.root / "big.txt").write_bytes(b"a\r\n" * 7_000_000)
    await cite(agent, "Start")
    tracemalloc.start()
    try:
        reply = await cite(agent, "big.txt:7000001")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "it has 7000000 lines" in reply
    assert peak < 10_000_000


async def test_citations_past_the_limit_are_reported_as_not_checked(agent):
    reply = await cite(agent, " ".join(f"`a b/f{n}.py:1`" for n in range(100_000)))
    assert "were not checked: 'b/f200.py:1 (past the first 200 files)'" in reply
    assert len(reply) < 2_000
