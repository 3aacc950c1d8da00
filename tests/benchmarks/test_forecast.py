"""The estimate of `escbench run --dry-run` on ESC-10, beside the time that the run then takes.

Features are not cached. "whole s" is the command's wall time. "start-up s" is that of the same
command once it has nothing left to do; the estimate leaves it out. ESCBENCH_BENCH_DEVICE picks the
device, and ESCBENCH_BENCH_SCALE multiplies the epochs.
"""

import json

import pytest

from support.benchmarks import report, setting, timed_command

DEVICE = setting("DEVICE", "auto")
SCALE = setting("SCALE", 1)
RUNS = {  # a recipe and its epochs: segments, whole clips, and augmented copies
    "sffm": ("paper", 10),
    "escnet": ("paper", 10),
    "piczak-cnn": ("paper", 1),
}


@pytest.mark.parametrize("model", RUNS)
def test_the_estimate(model, benchmark, capsys, real_data, tmp_path):
    recipe, epochs = RUNS[model]
    words = ["run", "--model", model, "--recipe", recipe, "--epochs", epochs * SCALE, "--json"]
    words += ["--dataset", "esc10", "--data", real_data, "--cache", tmp_path, "--device", DEVICE]
    _, plan = timed_command(*words, "--dry-run")
    estimate = json.loads(plan)[0]["seconds"]
    whole, _ = benchmark.pedantic(timed_command, words)
    start_up, _ = timed_command(*words)
    row = {"estimate s": estimate, "whole s": whole, "start-up s": start_up}
    row |= {"estimate / whole": estimate / whole, "/ the rest": estimate / (whole - start_up)}
    report(benchmark, capsys, f"{recipe} recipe, {epochs * SCALE} epochs", {model: row})
