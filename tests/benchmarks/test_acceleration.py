"""What each faster path on a CPU is worth: the same steps on ESC-10, with it and without it.

    pytest tests/benchmarks/test_acceleration.py

Each run is a fork of this process that trains one fold on one thread, as a worker does, and stops
after a few steps. The two sides take turns, for ESCBENCH_BENCH_PAIRS pairs.
"""

import multiprocessing
import os
import resource
import time
from statistics import median
from types import SimpleNamespace

import pytest
import torch

from escbench.accelerate import graph, heap, layout, paths
from escbench.evaluation.environment import hardware
from escbench.threads import limited_threads
from support.benchmarks import report, setting
from support.training import train

PAIRS = setting("PAIRS", 3)
PRECISION = setting("PRECISION", "auto")
WARM_UP = 2  # steps
# What is taken out, and the model, the recipe and the number of steps that it is timed on.
CASES = {
    "channels-last": ("sffm", "paper", 4),
    "norm-relu-pool": ("sffm", "paper", 4),
    "dropout": ("cnn6", "standard[batch=16]", 4),
    "waveform-convolution": ("m5", "standard[batch=16]", 4),
    "thin-convolution": ("tfcnn", "paper", 8),
    "attention": ("tfcnn", "paper", 5),  # no faster path: what TFCNN's attention still costs
    "keeping-memory": ("sffm", "paper", 4),
    "returning-memory": ("sffm", "paper", 20),  # long enough to draw a point of the curves
}


def take_out(piece):
    if piece != "keeping-memory":
        heap.keep_freed_memory()
    if piece == "returning-memory":
        heap._LIBC = SimpleNamespace(malloc_trim=lambda _: None, mallopt=lambda *_: None)
    if piece == "channels-last":
        layout.ChannelsLast.try_for = lambda *_: None
    paths.FORMS.pop(piece, None)


def some_steps(case, without, folders, pipe):
    """Sends the milliseconds of a step, and the process's peak memory in MB."""
    (model, recipe, steps), advance, stamps = CASES[case], graph.GraphDriver.advance, []

    def stamped(driver):
        stamps.append(time.perf_counter())
        if len(stamps) > WARM_UP + steps:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            pipe.send((1000 * (stamps[-1] - stamps[WARM_UP]) / steps, peak))
            os._exit(0)
        advance(driver)

    take_out(without)
    graph.GraphDriver.advance = stamped
    attention = "none" if without == "attention" else None
    settings = {"recipe": recipe, "attention": attention, "precision": PRECISION, "epochs": 3}
    home = folders["home"] / str(os.getpid())  # so that no run resumes another
    train(model, "esc10", plugins=(), **settings, **folders | {"home": home})


def in_a_fork(*arguments):
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(
        target=some_steps, args=(*arguments, sender)
    )
    process.start()
    sender.close()
    process.join(timeout=600)
    process.kill()
    return receiver.recv()


@pytest.fixture(autouse=True)
def one_thread():
    """A fork of a process that has started OpenMP's threads would hang."""
    with limited_threads(1):
        yield


@pytest.mark.parametrize("case", CASES)
def test_without(case, benchmark, capsys, real_data, tmp_path):
    folders = {"data": real_data, "home": tmp_path, "cache": setting("CACHE", "") or None}
    train(epochs=1, precision=PRECISION)  # loads the kernels

    def pairs():
        return [[in_a_fork(case, out, folders) for out in (None, case)] for _ in range(PAIRS)]

    runs = benchmark.pedantic(pairs)
    ratios = [without[0] / usual[0] for usual, without in runs]
    row = {
        "ms with": median(usual[0] for usual, _ in runs),
        "ms without": median(without[0] for _, without in runs),
        "ratio": median(ratios),
        "lowest": min(ratios),
        "highest": max(ratios),
        "MB with": median(usual[1] for usual, _ in runs),
        "MB without": median(without[1] for _, without in runs),
    }
    title = f"{CASES[case][0]}, {PAIRS} pairs; {hardware(torch.device('cpu'))}"
    report(benchmark, capsys, title, {case: row})
