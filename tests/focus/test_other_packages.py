"""Toolsets from other packages: the example, the one in the docs, and some that go wrong."""

import json
import os
import re
import shutil
import sys

import pytest
from focus.harness import WAYS_OUT, over_stdio
from install.harness import REPOSITORY, UV, run
from support.project import TASKFLOW_MCP

pytestmark = pytest.mark.anyio

MLOPS = {"mlops_generate_data", "mlops_train_baseline", "mlops_report_metrics"}
HEAD = "from dataclasses import dataclass\nfrom taskflow.extend import Toolset\ntoolset = Toolset()\n"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """An environment that has the example, and the package that the docs describe."""
    folder = tmp_path_factory.mktemp("packages")
    shutil.copytree(REPOSITORY / "examples/mlops", folder / "mlops")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (REPOSITORY / "docs/extending.md").read_text("utf-8"), re.DOTALL))
    (lines := folder / "lines").mkdir()
    (lines / "your_module.py").write_text(blocks["python"])
    backend = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
    (lines / "pyproject.toml").write_text(
        f'{backend}[project]\nname = "your-module"\nversion = "1"\n{blocks["toml"]}'
        '[tool.hatch.build]\nonly-include = ["your_module.py"]\n'
    )
    run(UV, "pip", "install", "--python", sys.executable, "--target", folder / "site", folder / "mlops", lines)
    return {"PYTHONPATH": str(folder / "site")}


def package(folder, code):
    """An environment that has the toolset `own`."""
    (info := folder / "own-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: own\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[taskflow.toolsets]\nown = own:toolset\n")
    (folder / "own.py").write_text(HEAD + code)
    return {"PYTHONPATH": str(folder)}


def expected_metrics(train, test):
    """From the normal equations."""
    n, sx, sy = len(train), sum(x for x, _ in train), sum(y for _, y in train)
    slope = (n * sum(x * y for x, y in train) - sx * sy) / (n * sum(x * x for x, _ in train) - sx * sx)
    errors = [y - slope * x - (sy - slope * sx) / n for x, y in test]
    squares, mean = sum(error * error for error in errors), sum(y for _, y in test) / len(test)
    return {
        "rmse": (squares / len(test)) ** 0.5,
        "mae": sum(map(abs, errors)) / len(test),
        "r2": 1 - squares / sum((y - mean) ** 2 for _, y in test),
    }


async def test_the_example_trains_a_model_in_focus_mode_and_every_call_is_logged(project, installed):
    progress, messages = [], []

    async def on_progress(done, total, _message):
        progress.append((done, total))

    async def on_log(message):
        messages.append((message.level, message.data))

    async with over_stdio(project, "--toolsets", "mlops", env=installed, logging_callback=on_log) as agent:
        assert 'start_task("mlops")' in await agent.refusal("mlops_generate_data")
        await agent.start("mlops")
        assert agent.tools == MLOPS | WAYS_OUT
        assert "mlops_generate_data" in await agent.refusal("mlops_train_baseline")
        data = await agent.data("mlops_generate_data", samples=500, noise=2, seed=7)
        assert "mlops_train_baseline" in await agent.refusal("mlops_report_metrics")
        await agent.client.call_tool("mlops_train_baseline", {}, progress_callback=on_progress)
        metrics = (await agent.client.call_tool("mlops_report_metrics", {})).structured_content
        schemas = {tool.name: tool.output_schema for tool in (await agent.client.list_tools()).tools}
        await agent.call("complete_task")

    assert metrics == pytest.approx(expected_metrics(**json.loads((project.root / data["file"]).read_bytes())))
    assert metrics["rmse"] == pytest.approx(2, rel=0.25)
    assert schemas["mlops_report_metrics"]["properties"] == {name: {"type": "number"} for name in metrics}
    assert progress == [(1, 3), (2, 3), (3, 3)]
    assert [(level, text.split()[0]) for level, text in messages] == [("info", "Trained")]
    trainings = [line for line in project.log() if line["tool"] == "mlops_train_baseline"]
    assert (len(project.log()), ["error" in line for line in trainings]) == (8, [True, False])


async def test_the_example_is_seeded_and_works_beside_the_workflow_without_focus(project, installed):
    project.configure('toolsets = ["workflow", "mlops"]\n')
    async with project.spawn(env=installed) as agent:
        assert set(await agent.tool_names()) > {"write_investigation", *MLOPS}

        async def metrics(**settings):
            await agent.call("mlops_generate_data", **settings)
            await agent.call("mlops_train_baseline")
            return await agent.data("mlops_report_metrics")

        assert await metrics(seed=1) == await metrics(seed=1) != await metrics(seed=2)
        assert await metrics(noise=0) == pytest.approx({"rmse": 0, "mae": 0, "r2": 1}, abs=1e-9)
        assert "samples" in await agent.refusal("mlops_generate_data", samples="many")


async def test_the_toolset_in_the_docs_works_and_is_a_context_under_its_own_name(project, installed):
    (project.root / "a.txt").write_text("1\n2\n")

    async with over_stdio(project, "--toolsets", "lines", env=installed) as agent:
        await agent.start("lines")
        assert await agent.data("count_lines", path="a.txt") == {"lines": 2}
        assert (await agent.refusal("count_lines", path="b.txt")).startswith("b.txt is no file.")


async def test_a_package_s_code_runs_only_when_it_is_named(project, tmp_path):
    async with project.spawn("--toolsets", "all", env=package(tmp_path, "open('ran', 'w').close()")) as agent:
        await agent.tool_names()

    assert not (project.root / "ran").exists()


async def test_a_tool_may_print_and_may_leave_out_an_optional_field(project, tmp_path):
    code = """
print("Loading")
@dataclass
class Size:
    width: int
    height: int | None = None
@toolset.tool(structured=True)
def measure() -> Size:
    print("Measuring", end="", flush=True)
    return Size(1)
"""
    async with project.spawn("--toolsets", "own", env=package(tmp_path, code)) as agent:
        assert (await agent.client.call_tool("measure", {})).structured_content == {"width": 1}


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("toolset = 1", "not a taskflow.extend.Toolset"),
        ("@toolset.tool()\ndef f(path): ...", "needs a type for path"),
        ("@toolset.tool()\ndef f(size: int | str): ...", "can't take int | str"),
        ("@toolset.tool()\nasync def f(): ...", "f is async"),
        ("@toolset.tool(structured=True)\ndef f() -> int: ...", "dataclass"),
        ("@toolset.tool()\ndef read_checklist(): ...", "both have a tool read_checklist"),
    ],
)
def test_a_toolset_that_cannot_work_stops_the_start_and_says_why(project, tmp_path, code, cause):
    environment = os.environ | package(tmp_path, code)

    done = run(TASKFLOW_MCP, "--toolsets", "workflow,own", cwd=project.root, env=environment, status=1)

    assert cause in done.stderr
    assert "Traceback" not in done.stderr
