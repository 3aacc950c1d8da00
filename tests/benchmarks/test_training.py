"""Cross-validation on ESC-10, beside a plain loop and autrainer.

    pytest tests/benchmarks/test_training.py -k sffm

Every side trains the same network on the same segments, with the same batch, optimiser and number
of steps, from features that are already cached. ESCBENCH_BENCH_DEVICE, _EPOCHS and _FOLDS (how
many) set the size. autrainer takes turns with escbench, for ESCBENCH_BENCH_PAIRS pairs, if
ESCBENCH_BENCH_AUTRAINER names the environment that autrainer/install.sh made.

"whole" is all that a caller waits for: for escbench that includes starting workers, drawing the
curves, saving and measuring latency. "training" is the baselines' loops alone, and for escbench the
wall time from the first fold's first step to the last fold's last. Accuracies compare only after
100 steps a fold: before that, the baselines' batch norm statistics lag behind their weights.
"""

import copy
import time
from dataclasses import replace
from statistics import mean, median

import loky
import pytest
import torch

from escbench.evaluation.environment import hardware
from escbench.execution.request import Request
from escbench.threads import limited_threads
from escbench.training.devices import choose_devices, choose_precision
from escbench.workflows.setup import make_runner
from support import stopwatch
from support.baselines import plain_loop, tasks_of, under_autrainer
from support.benchmarks import report, setting

DEVICE = choose_devices(setting("DEVICE", "auto"))[0]
EPOCHS = setting("EPOCHS", 120 if DEVICE.type == "cuda" else 10)
FOLDS = tuple(range(1, setting("FOLDS", 5) + 1))
PAIRS = setting("PAIRS", 3)
BATCHES = {"sffm": 128, "tfcnn": 100, "m5": 32}  # their own; M5's 128 would give too few steps


def fold_after_fold(tasks):
    tasks = [replace(task, network=copy.deepcopy(task.network)) for task in tasks]
    start = time.perf_counter()
    with limited_threads(loky.cpu_count()):
        seconds, accuracies = zip(*(plain_loop(task, DEVICE) for task in tasks), strict=True)
    return time.perf_counter() - start, sum(seconds), mean(accuracies)


def through_escbench(request, precision, setup, folder, monkeypatch):
    start = time.perf_counter()
    run, training = stopwatch.timed_run(
        request.model,
        request.dataset,
        recipe=request.recipe,
        epochs=request.epochs,
        folds=request.folds,
        precision=precision,
        home=folder / precision,
        monkeypatch=monkeypatch,
        **setup,
    )
    whole = time.perf_counter() - start
    steps = "/".join(sorted({fold.step for fold in run.folds}))
    figures = whole, training, mean(fold.accuracy for fold in run.folds)
    return {f"escbench, {precision}, {steps}": figures}


def in_this_process(request, precision, setup, folder, monkeypatch):
    """As the baseline is timed: in a process that has loaded its kernels."""
    setup = setup | {"executor": "inline", "workers": len(FOLDS)}
    for name, size in (("warm-up", replace(request, epochs=1, folds=(1,))), ("timed", request)):
        rows = through_escbench(size, precision, setup, folder / name, monkeypatch)
    return {f"{name}, warm": figures for name, figures in rows.items()}


@pytest.fixture
def setup(real_data):
    return {"data": real_data, "plugins": stopwatch.__file__, "device": str(DEVICE)}


@pytest.fixture(params=BATCHES)
def work(request, setup):
    """One model's run, its folds as the baselines take them, and a title."""
    model = request.param
    run = Request(
        model, "esc10", recipe=f"stopwatch[batch={BATCHES[model]}]", epochs=EPOCHS, folds=FOLDS
    )
    tasks = list(tasks_of(make_runner(**setup), run))
    title = (
        f"{model}: {len(FOLDS)} folds, {sum(task.steps for task in tasks) * EPOCHS} steps of "
        f"{tasks[0].batch}; {hardware(DEVICE)}, {loky.cpu_count()} cores, torch {torch.__version__}"
    )
    return run, tasks, title


def compared(figures, baseline):
    (whole, training, accuracy), (their_whole, their_training, _) = figures, baseline
    return {
        "whole s": whole,
        "training s": training,
        "accuracy %": 100 * accuracy,
        "x whole": their_whole / whole,
        "x training": their_training / training,
    }


def test_against_a_plain_loop(work, setup, benchmark, capsys, tmp_path, monkeypatch):
    request, tasks, title = work
    fold_after_fold([replace(tasks[0], epochs=1, steps=2)])  # loads torch's kernels
    sides = {"plain loop": fold_after_fold(tasks)}
    auto, places = choose_precision("auto", DEVICE), (setup, tmp_path, monkeypatch)
    if DEVICE.type == "cuda":
        sides |= in_this_process(request, auto, *places)
    sides |= benchmark.pedantic(through_escbench, (request, auto, *places))
    if auto != "float32":
        sides |= through_escbench(request, "float32", *places)
    rows = {side: compared(figures, sides["plain loop"]) for side, figures in sides.items()}
    report(benchmark, capsys, title, rows)


@pytest.mark.skipif(not setting("AUTRAINER", ""), reason="ESCBENCH_BENCH_AUTRAINER is not set")
def test_against_autrainer(work, setup, benchmark, capsys, tmp_path, monkeypatch):
    request, tasks, title = work
    auto, rows, ours = choose_precision("auto", DEVICE), {}, []

    def pairs():
        for pair in range(1, PAIRS + 1):
            folder = tmp_path / str(pair)
            version, theirs = under_autrainer(tasks, DEVICE, setting("AUTRAINER", ""), folder)
            ((side, figures),) = through_escbench(request, auto, setup, folder, monkeypatch).items()
            ours.append(compared(figures, theirs))
            rows[f"{pair}: autrainer, torch {version}"] = compared(theirs, theirs)
            rows[f"{pair}: {side}"] = ours[-1]

    benchmark.pedantic(pairs)
    rows["escbench, median"] = {name: median(each[name] for each in ours) for name in ours[0]}
    report(benchmark, capsys, title, rows)
