"""Train the rows that the leaderboard lacks, the most wanted first, and export them.

    python leaderboard/fill.py --dataset urbansound8k --hours 3 [--dry-run]

Stop it at any time; the same command goes on from there. The whole board takes days on a GPU.
"""

import argparse
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import groupby
from pathlib import Path

import escbench
from escbench.accelerate.heap import keep_freed_memory
from escbench.report.wording import duration, plural

RESULTS = Path(__file__).parent / "results"
DATASETS = ["esc10", "esc50", "urbansound8k"]
HEADLINES = ["sffm", "tfcnn", "escnet", "escnet-2"]
# They have seen three of those test folds.
TUNED_ON = {("escnet", "urbansound8k"), ("escnet-2", "urbansound8k")}
START_SECONDS = 10  # of each row, for its workers and its latency
SHORTEST = 0.1  # of a recipe's epochs; a run with fewer says little about a model


class Want(IntEnum):
    """Why a row is wanted. Lower ones come first."""

    HEADLINE = 1  # the two papers and our own networks, under their own recipes
    FIRST_ROW = 2  # of a model that has none on this dataset
    EQUAL_TRAINING = 3
    OWN_RECIPE = 4
    MORE_SEEDS = 5


@dataclass(frozen=True)
class Row:
    """Seeds of one entry, which train together."""

    dataset: str
    model: str
    recipe: str  # paper or standard
    seeds: tuple[int, ...]
    want: Want
    is_first: bool = False  # without it, the model has no row on this dataset
    shortened_to: int | None = None  # epochs
    epochs: int | None = None  # of the recipe, once the row is priced
    seconds: float | None = None  # None if it cannot be timed

    @property
    def arguments(self) -> dict[str, object]:
        """Those of `escbench.run`, without the seeds."""
        names = {"model": self.model, "dataset": self.dataset, "recipe": self.recipe}
        return names | {"epochs": self.shortened_to}

    def __str__(self) -> str:
        cost = "unknown" if self.seconds is None else duration(self.seconds)
        seeds = f"seed{'s' * (len(self.seeds) > 1)} {','.join(map(str, self.seeds))}"
        cut = f", shortened: {self.shortened_to} of {self.epochs} epochs" * bool(self.shortened_to)
        want = self.want.name.lower().replace("_", " ")
        return f"{cost:>8}  {want:<14}  {self.model} on {self.dataset}, {self.recipe}, {seeds}{cut}"


def missing_rows(
    dataset: str, model: str, seeds: Sequence[int], published: Iterable[escbench.Run]
) -> Iterator[Row]:
    """`published` are the runs on this dataset's audio. A shortened one leaves its row wanted."""
    facts = next((each for each in escbench.info(model) if each["kind"] == "model"), None)
    if not facts:
        raise escbench.UserError(f"{model} is not a model. See `escbench list model`.")
    ranked = [run for run in published if run.ranks and run.settings.protocol == "official"]
    runs = [run for run in ranked if run.about.title == facts["label"] and not run.settings.trials]
    wants = {"paper": Want.HEADLINE if model in HEADLINES else Want.OWN_RECIPE}
    if facts["recipe"] and not facts["pretraining"]:
        wants["standard"] = Want.EQUAL_TRAINING
    first_recipe = min(wants, key=wants.__getitem__)
    for recipe, want in wants.items():
        done = {run.seed for run in runs if follows(run, recipe)}
        left = [seed for seed in seeds if seed not in done]
        if left and not done:
            is_first = not runs and recipe == first_recipe
            want = min(want, Want.FIRST_ROW) if is_first else want
            yield Row(dataset, model, recipe, (left.pop(0),), want, is_first)
        if left:
            yield Row(dataset, model, recipe, tuple(left), Want.MORE_SEEDS)


def follows(run: escbench.Run, recipe: str) -> bool:
    """Whether the run was trained by this recipe alone, for its own number of epochs."""
    if run.settings.init or run.settings.epochs != run.about.recipe_epochs:
        return False
    label = run.settings.recipe.label if run.settings.recipe else None
    return run.about.own_recipe if recipe == "paper" else label == recipe


def priced(rows: Sequence[Row]) -> list[Row]:
    """Rows of one entry, with the estimates that `escbench run --dry-run` gives."""
    seeds = [seed for row in rows for seed in row.seeds]
    plan = escbench.plan(**rows[0].arguments, seeds=seeds)
    estimates = dict(zip(seeds, escbench.training_seconds(plan), strict=True))

    def seconds(row: Row) -> float | None:
        own = [estimates[seed] for seed in row.seeds]
        return None if None in own else START_SECONDS + sum(own)

    return [replace(row, epochs=plan[0].about.recipe_epochs, seconds=seconds(row)) for row in rows]


def choose(rows: Sequence[Row], budget: float) -> tuple[list[Row], list[Row]]:
    """The rows to train, in order, and those that do not fit. Of equal wants the cheapest go first.

    Rows that cannot be timed come last, and get whatever time is left.
    """
    chosen: list[Row] = []
    left_out: list[Row] = []
    timed = sorted((row for row in rows if row.seconds is not None), key=lambda row: row.seconds)
    for want in Want:
        for row in (row for row in timed if row.want == want):
            lacks_first_seed = any(row.arguments == other.arguments for other in left_out)
            fits = cost([*chosen, row]) <= budget and not lacks_first_seed
            (chosen if fits else left_out).append(row)
        if want == Want.FIRST_ROW:
            firsts = [row for row in left_out if row.is_first and row.epochs]
            chosen += shortened(firsts, budget - cost(chosen))
    untimed = sorted((row for row in rows if row.seconds is None), key=lambda row: row.want)
    return chosen + untimed, left_out


def shortened(rows: Sequence[Row], time_left: float) -> list[Row]:
    """The rows with fewer epochs, in equal shares of half the time. The dearest may drop out."""
    rows = sorted(rows, key=lambda row: row.seconds)
    while rows and SHORTEST * rows[-1].seconds > time_left / 2 / len(rows):
        rows.pop()
    cut: list[Row] = []
    for row in rows:
        epochs = math.ceil(row.epochs * time_left / 2 / len(rows) / row.seconds)
        # Features and starting up do not shrink with the epochs, so it needs a new estimate.
        (shorter,) = priced([replace(row, shortened_to=epochs)])
        if cost([*cut, shorter]) <= time_left:
            cut.append(shorter)
    return cut


def cost(rows: Iterable[Row]) -> float:
    return sum(row.seconds or 0 for row in rows)


def wanted_rows(given: argparse.Namespace, failures: list[str]) -> Iterator[Row]:
    """Each row that the folder of results lacks, with its cost."""
    published = escbench.verify(given.out) if any(given.out.glob("*.json")) else []
    models = given.model or [each.name for each in escbench.catalogue("model").components]
    for dataset in given.dataset:
        with noting(failures):
            record = escbench.load_dataset(dataset).record
            runs = [run for run in published if run.dataset.has_same_clips(record)]
            runs = [run for run in runs if run.dataset.heard == record.heard]
            for model in (model for model in models if (model, dataset) not in TUNED_ON):
                with noting(failures):
                    missing = missing_rows(dataset, model, given.seeds, runs)
                    for recipe, rows in groupby(missing, lambda row: row.recipe):
                        print(f"Timing {model} on {dataset}, {recipe}", file=sys.stderr)
                        yield from priced(list(rows))


@contextmanager
def noting(failures: list[str]) -> Iterator[None]:
    """A dataset or a model that fails does not stop the others."""
    try:
        yield
    except escbench.UserError as error:
        print(error, file=sys.stderr)
        failures.append(str(error))


@contextmanager
def stopping_after(seconds: float) -> Iterator[None]:
    """Interrupt as Ctrl-C does, since an estimate may be too low. Checkpoints are kept."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    limit = min(seconds, threading.TIMEOUT_MAX)
    timer = threading.Timer(limit, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        yield
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
    finally:
        timer.cancel()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=math.inf, help="default: no limit")
    parser.add_argument("--dataset", nargs="+", action="extend", help="default: all three")
    parser.add_argument("--model", nargs="+", action="extend", help="default: all installed")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--out", type=Path, default=RESULTS)
    parser.add_argument("--dry-run", action="store_true", help="print the plan and train nothing")
    given = parser.parse_args()
    if not given.hours > 0:
        parser.error("--hours must be above 0")
    given.dataset, given.seeds = given.dataset or DATASETS, sorted(set(given.seeds))
    deadline, failures = time.monotonic() + 3600 * given.hours, []

    keep_freed_memory()  # as a worker does, or the timed steps would be slower than its steps
    rows = list(wanted_rows(given, failures))
    chosen, left_out = choose(rows, deadline - time.monotonic())
    for title, listed in (("To train", chosen), ("Left out", left_out)):
        print(f"{title}: {plural(len(listed), 'row')}, about {duration(cost(listed))}")
        print("".join(f"{row}\n" for row in listed), end="", flush=True)
    if not given.dry_run:
        with stopping_after(deadline - time.monotonic()):
            for row in chosen:
                with noting(failures):
                    escbench.export(escbench.run(**row.arguments, seeds=row.seeds), out=given.out)
    return int(bool(failures))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except escbench.UserError as error:  # a result file that fails to verify
        sys.exit(str(error))
