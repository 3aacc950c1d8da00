"""Six conditions on SFFM's five folds of ESC-10, beside the time that training takes."""

import time

import loky

import escbench
from support.benchmarks import report, setting

CONDITIONS = [
    "noise[snr=10]",
    "noise[snr=10,colour=pink]",
    "background[snr=10,folder={}]",
    "resample[rate=8000]",
    "clipping",
    "reverb",
]


def test_six_conditions_against_training(benchmark, capsys, real_data):
    """ESCBENCH_BENCH_EPOCHS=120 trains the whole recipe. With fewer, its time is derived."""
    few, many = 1, setting("EPOCHS", 3)
    conditions = [each.format(real_data / "originals") for each in CONDITIONS]

    def train(epochs):
        (run,) = escbench.run("sffm", "esc10", epochs=epochs, data=real_data)
        return run

    short, long = train(few), train(many)
    started = time.perf_counter()
    results = benchmark.pedantic(
        escbench.evaluate, [long], {"condition": conditions, "data": real_data}
    )
    evaluating = time.perf_counter() - started
    assert [each.clips for each in results] == [400] * 6

    # The folds' own times leave out starting up and the features, so this understates training.
    an_epoch = (long.train_seconds - short.train_seconds) / (many - few)
    at_once = min(loky.cpu_count(), len(long.folds))
    training = an_epoch * long.about.recipe_epochs / at_once
    row = {
        "an epoch of all folds": an_epoch,
        "whole recipe": training,
        "evaluate": evaluating,
        "ratio": evaluating / training,
    }
    report(benchmark, capsys, "Seconds", {"sffm": row})
