"""The goals for a GPU, each as a ratio on ESC-10. Without a card they skip.

    ESCBENCH_TEST_DATA=FOLDER pytest tests/benchmarks/test_gpu.py

ESCBENCH_BENCH_SHARE multiplies every number of epochs, and ESCBENCH_BENCH_FOLDS says how many folds
train. ESCBENCH_BENCH_DEVICE=cpu runs the same code without a card, to try it.
"""

import copy
import json
import math
import subprocess
import sys
import time
from dataclasses import replace
from statistics import mean, stdev

import pytest
import torch

import escbench
from escbench.evaluation.environment import hardware
from escbench.execution.request import Request
from escbench.workflows.setup import make_runner
from support import stopwatch
from support.baselines import tasks_of
from support.benchmarks import FIRST_RELEASE, checkout_of, report, setting, timed_command
from support.expert import expert_loop

DEVICE = torch.device(setting("DEVICE", "cuda:0"))
SHARE = setting("SHARE", 1.0)
FOLDS = tuple(range(1, setting("FOLDS", 5) + 1))
PEERS = {"sffm": (120, 128), "escnet": (400, 64)}  # the epochs and batch of their own recipes
COSTLY = setting("COSTLY", "envnet-v2 acrnn sb-cnn mixup-cnn ds-cnn piczak-cnn").split()

needs_a_card = pytest.mark.skipif(
    DEVICE.type == "cuda" and not torch.cuda.is_available(), reason="needs a CUDA device"
)


@pytest.fixture
def setup(real_data):
    return {"data": real_data, "device": str(DEVICE)}


def epochs_of(model, data, share=1.0):
    (run,) = escbench.plan(model, "esc10", data=data, device="cpu")
    return math.ceil(run.settings.epochs * share * SHARE)


def run_command(model, epochs, data, home, **options):
    """The wall seconds of `escbench run`, and the run's summary."""
    words = ["run", "--model", model, "--dataset", "esc10", "--data", data, "--home", home]
    words += ["--epochs", epochs, "--folds", ",".join(map(str, FOLDS)), "--device", DEVICE]
    seconds, output = timed_command(*words, "--json", **options)
    return seconds, json.loads(output)[0]


def test_the_experts_loop_learns_on_a_cpu():
    runner = make_runner(plugins=stopwatch.__file__, device="cpu")
    request = Request("sffm", "demo", recipe="stopwatch[batch=8]", epochs=15, folds=(1,))
    (task,) = tasks_of(runner, request)
    _, accuracy = expert_loop(task, torch.device("cpu"))
    assert accuracy > 0.8  # of six classes


@needs_a_card
@pytest.mark.parametrize("model", PEERS)
def test_beside_an_experts_loop(model, benchmark, capsys, setup, tmp_path, monkeypatch):
    """Both sides train on the same segments with Adam, without augmentation, in warm processes."""
    epochs, batch = math.ceil(PEERS[model][0] * SHARE), PEERS[model][1]
    setup |= {"plugins": stopwatch.__file__, "precision": "bf16"}
    asked = {"recipe": f"stopwatch[batch={batch}]", "epochs": epochs, "folds": FOLDS}
    tasks = list(tasks_of(make_runner(**setup), Request(model, "esc10", **asked)))
    first = replace(tasks[0], network=copy.deepcopy(tasks[0].network), epochs=1, steps=4)
    compiling, _ = expert_loop(first, DEVICE)
    seconds, accuracies = zip(*(expert_loop(task, DEVICE) for task in tasks), strict=True)

    def through_escbench(name, **changes):
        where = {"executor": "inline", "workers": len(FOLDS), "home": tmp_path / name}
        options = asked | changes | setup | where
        run, training = stopwatch.timed_run(model, "esc10", monkeypatch=monkeypatch, **options)
        return training, run.accuracy

    through_escbench("warm-up", epochs=1, folds=1)
    sides = {"expert's loop": (sum(seconds), mean(accuracies))}
    sides["escbench"] = benchmark.pedantic(through_escbench, ("timed",))
    rows = {
        side: {"training s": time, "accuracy %": 100 * accuracy, "x expert": sum(seconds) / time}
        for side, (time, accuracy) in sides.items()
    }
    title = f"{model} on {hardware(DEVICE)}, after {compiling:.0f} s of compiling. Goal: 1.5 to 2x"
    report(benchmark, capsys, title, rows)


@needs_a_card
def test_what_tfcnns_attention_costs(benchmark, capsys, setup):
    asked = {"epochs": epochs_of("tfcnn", setup["data"]), "folds": FOLDS, **setup}
    escbench.run("tfcnn", "esc10", **asked | {"epochs": 1, "seeds": 1})  # compiles the kernels
    asked["attention"] = ["none", None]
    without, with_it = benchmark.pedantic(escbench.run, ("tfcnn", "esc10"), asked)
    rows = {
        run.about.title: {
            "training s": run.train_seconds,
            "ratio": run.train_seconds / without.train_seconds,
        }
        for run in (without, with_it)
    }
    report(benchmark, capsys, f"On {hardware(DEVICE)}. Goal: at most 1.3", rows)


@needs_a_card
def test_the_whole_command(benchmark, capsys, real_data, tmp_path):
    run_command("sffm", 1, real_data, tmp_path / "warm-up")  # caches features and kernels
    start = time.perf_counter()
    script = f"import torch; torch.ones(1, device='{DEVICE}').item()"
    subprocess.run([sys.executable, "-c", script], check=True)
    bare = time.perf_counter() - start
    arguments = "sffm", epochs_of("sffm", real_data), real_data, tmp_path / "timed"
    whole, run = benchmark.pedantic(run_command, arguments)
    row = {"whole s": whole, "bare start s": bare, "training s": run["train_seconds"]}
    row["ratio"] = whole / (bare + run["train_seconds"])
    report(benchmark, capsys, f"On {hardware(DEVICE)}. Goal: at most 1.25", {"sffm": row})


@needs_a_card
def test_the_costly_recipes_beside_the_first_release(benchmark, capsys, real_data, tmp_path):
    """A twentieth of each recipe, scaled to the whole. Features and starting up count once."""
    earlier = checkout_of(FIRST_RELEASE, tmp_path / "release")

    def whole_recipe(model, side, **options):
        epochs = epochs_of(model, real_data, 1 / 20)
        wall, run = run_command(model, epochs, real_data, tmp_path / side, **options)
        return wall + run["train_seconds"] * (epochs_of(model, real_data) / epochs - 1)

    def pairs():
        return {m: (whole_recipe(m, "then", **earlier), whole_recipe(m, "now")) for m in COSTLY}

    seconds = benchmark.pedantic(pairs)
    seconds["together"] = tuple(map(sum, zip(*seconds.values(), strict=True)))
    rows = {
        model: {"release s": then, "now s": now, "ratio": now / then}
        for model, (then, now) in seconds.items()
    }
    report(benchmark, capsys, f"On {hardware(DEVICE)}. Goal: at most 0.5 together", rows)


@needs_a_card
@pytest.mark.parametrize("model", PEERS)
def test_float16_beside_bf16(model, benchmark, capsys, setup):
    asked = {"epochs": epochs_of(model, setup["data"]), "folds": FOLDS, "seeds": range(3), **setup}

    def row(precision):
        runs = escbench.run(model, "esc10", precision=precision, **asked)
        scores, seconds = [100 * run.accuracy for run in runs], [run.train_seconds for run in runs]
        return {"accuracy %": mean(scores), "seeds' sd": stdev(scores), "training s": mean(seconds)}

    rows = benchmark.pedantic(lambda: {each: row(each) for each in ("bf16", "float16")})
    report(benchmark, capsys, f"{model} on {hardware(DEVICE)}. Goal: within seed noise", rows)
