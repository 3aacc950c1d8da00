"""Each command on generated data of ESC-50's size and of ten times that, typed and from Python.

The model is tiny and a clip lasts half a second, so what is timed is escbench's own work. Each side
starts with empty caches, and its commands run in the order shown. A typed command starts a new
process, whereas Python has made its imports. ESCBENCH_BENCH_SCALE multiplies the sizes.
"""

import shutil
import subprocess
import time
from functools import partial

import numpy as np
import pytest
import soundfile

import escbench
from support.benchmarks import report, setting, timed_command

SIZES = [round(clips * setting("SCALE", 1.0)) for clips in (2000, 20000)]
RATE, CLASSES, FOLDS = 16000, 50, 5
PLUGIN = '''
import escbench
from torch import nn


@escbench.model("tiny", features="logmel[rate=16000,bands=32]", recipe="standard[batch=256]")
def tiny(shape: escbench.Shape, classes: int) -> nn.Module:
    """Next to no arithmetic, so that everything else shows."""
    return nn.Sequential(nn.Flatten(), nn.Linear(shape.bands * shape.frames, classes))
'''
SEARCH, NOISE = "paper[lr=1e-4..1e-2]", "noise[snr=10]"


def generate(folder, count):
    """Clips of noise with a tone for their class, and a tenth of them as one long recording."""
    (folder / "audio").mkdir(parents=True)
    random, rows = np.random.default_rng(0), ["path,label,fold,group"]
    phases = 2 * np.pi * np.arange(RATE // 2) / RATE
    with soundfile.SoundFile(folder / "long.wav", "w", RATE, 1) as recording:
        for clip in range(count):
            label = clip // FOLDS % CLASSES
            tone = np.sin(phases * (200 + 140 * label) * random.uniform(0.98, 1.02))
            samples = 0.1 * tone + random.uniform(-0.3, 0.3, len(phases))
            soundfile.write(folder / "audio" / f"{clip}.wav", samples, RATE)
            rows.append(f"audio/{clip}.wav,class-{label},{clip % FOLDS + 1},{clip}")
            if clip % 10 == 0:
                recording.write(np.concatenate([samples, samples / 100, samples[::-1] / 100]))
    (folder / "clips.csv").write_text("\n".join(rows))
    (folder / "tiny.py").write_text(PLUGIN)


def first_run():
    return min(escbench.runs(), key=lambda run: run.finished).id


def typed_commands():
    """Each one's name and a call that runs it. The folder of the data is the current one."""

    def command(line):
        return partial(timed_command, *line.split(), stderr=subprocess.DEVNULL)

    training = "--model tiny --plugin tiny.py --dataset clips.csv --epochs 1"
    yield "data check", command("data check clips.csv")
    yield "run", command(f"run {training}")
    run = first_run()
    yield "errors", command(f"errors {run} --json")
    yield "evaluate", command(f"evaluate {run} --condition {NOISE}")
    yield "table", command(f"table {run}")
    yield "export", command(f"export {run} --out exported")
    yield "onnx", command(f"onnx {run} --fold 1 --out tiny.onnx")
    yield "predict", command(f"predict {run} audio --json")
    yield "predict --events", command(f"predict {run} long.wav --events")
    yield "run --protocol final", command(f"run {training} --protocol final")
    yield "run --init", command(f"run {training} --init {run}")
    yield "tune", command(f"tune {training} --recipe {SEARCH} --trials 2 --folds 1")


def python_calls():
    training = {"model": "tiny", "plugins": "tiny.py", "dataset": "clips.csv", "epochs": 1}
    yield "data check", partial(escbench.check_data, "clips.csv")
    yield "run", partial(escbench.run, **training)
    run = first_run()
    yield "errors", partial(escbench.wrong_clips, run)
    yield "evaluate", partial(escbench.evaluate, run, condition=NOISE)
    yield "table", partial(escbench.table, run)
    yield "export", partial(escbench.export, run, out="exported")
    yield "onnx", partial(escbench.export_onnx, run, fold=1, out="tiny.onnx")
    yield "predict", partial(escbench.predict, run, "audio")
    yield "predict --events", partial(escbench.find_events, run, "long.wav")
    yield "run --protocol final", partial(escbench.run, **training, protocol="final")
    yield "run --init", partial(escbench.run, **training, init=run)
    yield "tune", partial(escbench.tune, **training, recipe=SEARCH, trials=2, folds=1)


def measure(calls, folder, count, monkeypatch):
    generate(folder, count)
    seconds = {}
    with monkeypatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("ESCBENCH_HOME", str(folder / "home"))
        patch.setenv("ESCBENCH_CACHE", str(folder / "cache"))
        for name, call in calls():
            start = time.perf_counter()
            call()
            seconds[name] = time.perf_counter() - start
    shutil.rmtree(folder)
    return seconds


@pytest.mark.parametrize("calls", [typed_commands, python_calls])
def test_ten_times_the_clips(calls, benchmark, capsys, tmp_path, monkeypatch):
    small, large = benchmark.pedantic(
        lambda: [measure(calls, tmp_path / str(size), size, monkeypatch) for size in SIZES]
    )
    columns = *(f"{size:,} clips, s" for size in SIZES), "ratio"
    rows = {
        name: dict(zip(columns, (small[name], large[name], large[name] / small[name]), strict=True))
        for name in small
    }
    report(benchmark, capsys, calls.__name__.replace("_", " "), rows)
