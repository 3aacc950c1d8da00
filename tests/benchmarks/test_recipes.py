"""What the costly recipes spend outside their networks, on the CPU.

ESCBENCH_BENCH_CLIPS says how many of ESC-10's clips get copies, and ESCBENCH_BENCH_PAIRS how often.
"""

import subprocess
import sys
import time
from contextlib import suppress
from statistics import median

import pytest
import torch

import escbench
from escbench.execution.request import Request
from escbench.threads import limited_threads
from escbench.training.step import Step
from escbench.workflows.setup import make_runner
from support.benchmarks import FIRST_RELEASE, checkout_of, report, setting

CLIPS, PAIRS = setting("CLIPS", 64), setting("PAIRS", 3)
# Both releases run this. It prints the seconds, the cores kept busy, and a digest of the features.
COPIES = """
import dataclasses, sys, time, xxhash, escbench
from escbench.data.cache import _rows
from escbench_zoo.features import logmel, piczak
from escbench_zoo.models import piczak_cnn, sb_cnn

model, data, clips = sys.argv[1:]
if model == "sb-cnn":
    feature, recipe = logmel.logmel(44100, 1024, 1024, 128), sb_cnn.recipe()
else:
    feature, recipe = piczak.piczak_logmel(), piczak_cnn.recipe("esc10")
corpus, digest = escbench.load_dataset("esc10", data=data), xxhash.xxh3_64()
corpus = dataclasses.replace(corpus, paths=corpus.paths[: int(clips)])
start, cpu_start = time.perf_counter(), time.process_time()
for row in _rows(corpus, feature, recipe.variants, model):
    digest.update(row.values.numpy())
seconds = time.perf_counter() - start
print(seconds, (time.process_time() - cpu_start) / seconds, digest.hexdigest())
"""
RECIPES = {  # a smaller batch keeps the largest network within a laptop's memory
    "envnet-v2": "paper[batch=16]",
    "acrnn": "paper",
    "sb-cnn": "paper",
    "mixup-cnn": "paper",
    "ds-cnn": "paper",
}


@pytest.mark.parametrize("model", ["sb-cnn", "piczak-cnn"])
def test_copies_beside_the_first_release(model, benchmark, capsys, real_data, tmp_path):
    earlier = checkout_of(FIRST_RELEASE, tmp_path / "release")

    def copies(**options):
        command = [sys.executable, "-c", COPIES, model, real_data, str(CLIPS)]
        seconds, cores, digest = subprocess.check_output(command, text=True, **options).split()
        return float(seconds), float(cores), digest

    pairs = benchmark.pedantic(lambda: [(copies(**earlier), copies()) for _ in range(PAIRS)])
    assert all(then[2] == now[2] for then, now in pairs)
    rows = {
        f"pair {number}": {"release s": then, "now s": now, "x": then / now, "cores": cores}
        for number, ((then, _, _), (now, cores, _)) in enumerate(pairs, 1)
    }
    report(benchmark, capsys, f"{model}: the features of {CLIPS} clips and their copies", rows)


class Enough(Exception):
    pass


class Steps(escbench.Observer):
    """Notes when each of the first steps ends."""

    def __init__(self):
        self.ends = []

    def advanced(self, share):
        self.ends.append(time.perf_counter())
        if len(self.ends) == 4:
            raise Enough


def test_the_share_of_a_step_that_draws_its_batch(benchmark, capsys, monkeypatch):
    """Drawing is cropping and augmenting. A segment has the same size on any dataset."""
    runner, draws, draw = make_runner(device="cpu"), [], Step.draw

    def timed_draw(step):
        start, batch = time.perf_counter(), draw(step)
        draws.append((time.perf_counter() - start, len(batch.targets)))
        return batch

    def row(model, recipe):
        (run,) = runner.plan([Request(model, "demo", recipe=recipe)])
        pipeline, steps = run.pipeline(), Steps()
        train = runner.job(run, 1).examples(pipeline, torch.device("cpu")).train
        training = escbench.Training(
            run.recipe(), 0, precision=runner.executor.precision, observer=steps
        )
        with limited_threads(1), suppress(Enough):
            pipeline.classifier(len(train.classes)).fit(train, training)
        step, drawing = (steps.ends[-1] - steps.ends[0]) / 3, median(s for s, _ in draws[-3:])
        times = {"step ms": 1000 * step, "drawing ms": 1000 * drawing}
        return {"batch": draws[-1][1], **times, "%": 100 * drawing / step}

    monkeypatch.setattr(Step, "draw", timed_draw)
    rows = benchmark.pedantic(lambda: {model: row(model, each) for model, each in RECIPES.items()})
    report(benchmark, capsys, "On one thread", rows)
