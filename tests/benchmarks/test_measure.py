"""How closely five `escbench measure` commands agree, each in a process of its own."""

import json
import subprocess
import sys

import numpy as np

from support.benchmarks import copies_of_published, report, setting


def test_five_commands(tmp_path, benchmark, capsys):
    models = setting("MODELS", "escnet,sffm").split(",")

    def milliseconds():
        """From fresh copies, which hold no earlier figure to keep."""
        copies_of_published(models, tmp_path)
        options = ["--files", tmp_path, "--no-onnx", "--device", "cpu", "--json"]
        runs = subprocess.check_output([sys.executable, "-m", "escbench", "measure", *options])
        return {run["model"]: run["latency_ms"] for run in json.loads(runs)}

    commands = benchmark.pedantic(lambda: [milliseconds() for _ in range(5)], rounds=1)
    rows = {}
    for model in models:
        figures = [each[model] for each in commands]
        rows[model] = {f"ms {number}": each for number, each in enumerate(figures, 1)}
        rows[model]["range, % of the least"] = 100 * np.ptp(figures) / min(figures)
    report(benchmark, capsys, "Five measure commands", rows)
