"""A small training pipeline as a taskflow toolset. Its data and model are files in the project's `.mlops` folder."""

import json
import math
import random
import statistics
from dataclasses import dataclass
from typing import Annotated, Any

from taskflow.extend import Call, TaskflowError, Toolset

toolset = Toolset()

_SLOPE, _INTERCEPT = 3.0, 2.0
_TRAINING_SHARE = 0.8


@dataclass(frozen=True)
class Metrics:
    rmse: float
    mae: float
    r2: float


@toolset.tool(destructive=True, idempotent=True)
def mlops_generate_data(
    call: Call, samples: int = 200, noise: Annotated[float, "Standard deviation"] = 1.0, seed: int = 0
) -> dict[str, object]:
    """Make noisy points along y = 3x + 2, and hold a fifth of them back for testing. Discards any trained model."""
    if not (10 <= samples <= 100_000 and 0 <= noise <= 1_000_000):
        raise TaskflowError("samples must be from 10 to 100,000, and noise from 0 to 1,000,000.")
    generator = random.Random(seed)
    inputs = [generator.uniform(0, 10) for _ in range(samples)]
    points = [(x, _SLOPE * x + _INTERCEPT + generator.gauss(0, noise)) for x in inputs]
    cut = int(samples * _TRAINING_SHARE)
    (call.project / ".mlops" / "model.json").unlink(missing_ok=True)
    return {
        "file": _save(call, "data", {"train": points[:cut], "test": points[cut:]}),
        "train": cut,
        "test": samples - cut,
    }


@toolset.tool(idempotent=True)
def mlops_train_baseline(call: Call) -> dict[str, object]:
    """Fit a straight line to the training points, by least squares."""
    points = _load(call, "data", "mlops_generate_data")["train"]
    call.progress(1, 3, f"Loaded {len(points)} points")
    slope, intercept = statistics.linear_regression([x for x, _ in points], [y for _, y in points])
    call.progress(2, 3, "Fitted the line")
    model = {"slope": slope, "intercept": intercept}
    file = _save(call, "model", model)
    call.progress(3, 3, "Saved the model")
    call.log(f"Trained y = {slope:.3f}x + {intercept:.3f} on {len(points)} points.")
    return {**model, "file": file}


@toolset.tool(read_only=True, structured=True)
def mlops_report_metrics(call: Call) -> Metrics:
    """Measure the trained model on the points that were held back."""
    points = _load(call, "data", "mlops_generate_data")["test"]
    model = _load(call, "model", "mlops_train_baseline")
    errors = [y - (model["slope"] * x + model["intercept"]) for x, y in points]
    mean_square = statistics.fmean(error**2 for error in errors)
    variance = statistics.pvariance([y for _, y in points])
    return Metrics(rmse=math.sqrt(mean_square), mae=statistics.fmean(map(abs, errors)), r2=1 - mean_square / variance)


toolset.add_context("mlops", mlops_generate_data, mlops_train_baseline, mlops_report_metrics)


def _save(call: Call, name: str, content: object) -> str:
    path = call.project / ".mlops" / f"{name}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content), encoding="utf-8")
    return f".mlops/{path.name}"


def _load(call: Call, name: str, maker: str) -> Any:
    try:
        return json.loads((call.project / ".mlops" / f"{name}.json").read_text(encoding="utf-8"))
    except FileNotFoundError:
        raise TaskflowError(f"There is no {name} yet. Call {maker} first.") from None
