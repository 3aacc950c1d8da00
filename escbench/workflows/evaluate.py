"""Score stored weights again: under conditions, or on another dataset."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Unpack, cast, get_args

from escbench.arguments import OneOrMore, several
from escbench.data.corpus import open_corpus
from escbench.data.dataset import Corpus
from escbench.errors import UserError
from escbench.evaluation.conditions import choose_condition
from escbench.execution.evaluator import Evaluator, Wanted
from escbench.execution.runner import Runner
from escbench.folders import PathLike
from escbench.registry.choice import Choice
from escbench.report.figures.picture import Format
from escbench.report.figures.snr import accuracy_against_snr
from escbench.results.dataset_record import DatasetRecord
from escbench.results.entries import Entry, group_entries
from escbench.results.evaluated_entry import Evaluation
from escbench.results.evaluation import CLEAN
from escbench.results.run import Run
from escbench.results.store import Store
from escbench.terminal import say
from escbench.workflows.figures import write_picture
from escbench.workflows.lineup import Named
from escbench.workflows.run_dataset import copies_at_hand
from escbench.workflows.setup import Setup, make_runner


def evaluate(
    entries: OneOrMore[Named],
    *,
    condition: OneOrMore[str] | None = None,
    dataset: PathLike | None = None,
    figure: PathLike | None = None,
    titles: bool = True,
    **setup: Unpack[Setup],
) -> list[Evaluation]:
    """One result for each entry and each condition; without a condition, on clean audio.

    Each fold's weights label that fold's test clips, or with `dataset`, all its clips that they
    were not trained on. Results are stored and reused. `figure` is a PNG, SVG or PDF file that
    gets accuracy against SNR; without `titles`, its caption is printed and not drawn.
    """
    runner = make_runner(**setup)
    texts = several(condition or ()) or [CLEAN]
    chosen = _entries(entries, Store(runner.folders.home))
    if figure is None:
        return evaluate_entries(runner, chosen, texts, dataset)
    if (format := Path(figure).suffix[1:].lower()) not in get_args(Format):
        raise UserError(f"The figure {figure} must end in .png, .svg or .pdf.")
    conditions = _conditions(texts, runner)
    if not any(each and "snr" in each.options for each in conditions.values()):
        raise UserError('A figure needs conditions that have an snr, such as "noise[snr=10]".')
    drawn = evaluate_entries(runner, chosen, [*texts, CLEAN], dataset)
    picture = accuracy_against_snr(drawn)
    write_picture(picture, Path(figure).expanduser(), cast(Format, format), titles)
    return [each for each in drawn if each.condition != CLEAN or CLEAN in conditions]


def evaluate_pair(
    a: OneOrMore[Named],
    b: OneOrMore[Named],
    condition: str | None,
    dataset: PathLike | None,
    **setup: Unpack[Setup],
) -> tuple[Evaluation, Evaluation]:
    """Evaluate two entries, and raise unless they heard the same clips in the same way."""
    runner = make_runner(**setup)
    store = Store(runner.folders.home)
    sides = [_entries(x, store, y if isinstance(y, str) else None) for x, y in ((a, b), (b, a))]
    if any(len(side) > 1 for side in sides):
        raise UserError("Each side must be one entry. Give runs that differ only in seed.")
    one, other = evaluate_entries(runner, [*sides[0], *sides[1]], [condition or CLEAN], dataset)
    names = f"{one.about.title} and {other.about.title}"
    first, *rest = (each.condition for side in (one, other) for each in side.records)
    if first and not all(each and first.sounds_like(each) for each in rest):
        raise UserError(
            f"{names} were scored under different versions of {first.label}: its code or its files "
            "differ. Train both here, so that they hear the same audio."
        )
    if dataset and one.scored_clips != other.scored_clips:
        raise UserError(
            f"{names} can be scored on different clips of {dataset}, since they have other classes "
            "or were trained on some. Give a manifest of the clips that suit both."
        )
    return one, other


def evaluate_entries(
    runner: Runner, entries: Sequence[Entry], texts: Sequence[str], dataset: PathLike | None
) -> list[Evaluation]:
    """Evaluate each entry under every distinct condition that `texts` name, in that order."""
    registry, folders, conditions = runner.registry, runner.folders, _conditions(texts, runner)
    given = open_corpus(dataset, registry, folders, to_train=False) if dataset else None
    opened = [given] if given else []

    def own_corpus(run: Run) -> Corpus:
        for corpus in chain(opened, copies_at_hand(run, registry, folders)):
            if _same_audio(corpus.record, run.dataset):
                opened.insert(0, corpus)
                return corpus
        raise UserError(
            f"The audio of {run.dataset.name} that {run.about.title} was scored on is not at hand: "
            "it has moved or changed. Say where it is with --dataset or --data. --dataset also "
            "takes another edition."
        )

    def wanted(run: Run) -> list[Wanted]:
        other = given if given and not _is_own(given.record, run.dataset) else None
        if not other:
            _require_test_clips(run)
        return [Wanted(run, each, other) for each in conditions.values()]

    evaluator = Evaluator(registry, folders, runner.executor, own_corpus)
    seeds = []
    for entry in entries:
        usable = [run for run in entry.runs if all(map(evaluator.can_give, wanted(run)))]
        if usable and (lacking := [str(run.seed) for run in entry.runs if run not in usable]):
            say(f"{entry.about.title} has no weights here for seeds {', '.join(lacking)}.")
        seeds.append(usable or entry.runs)  # if none has weights, evaluating says how to get them
    asked = [each for runs in seeds for run in runs for each in wanted(run)]
    made = iter(evaluator.evaluate(asked))
    evaluations = []
    for entry, runs in zip(entries, seeds, strict=True):
        by_seed = [[next(made) for _ in conditions] for _ in runs]
        evaluations += [
            Evaluation(runs, entry.left_out, entry.twin, condition=text, records=records)
            for text, *records in zip(conditions, *by_seed, strict=True)
        ]
    return evaluations


def _conditions(texts: Iterable[str], runner: Runner) -> dict[str, Choice | None]:
    """The distinct conditions, each by the text that first names it."""
    chosen: dict[str, Choice | None] = {}
    for text in texts:
        if (choice := choose_condition(text, runner.registry)) not in chosen.values():
            chosen[text.strip() if choice else CLEAN] = choice
    return chosen


def _entries(named: OneOrMore[Named], store: Store, rival: str | None = None) -> list[Entry]:
    """The entries that are named. Final runs count too, though they have no score."""
    given = [named] if isinstance(named, Named) else list(named)
    entries: dict[str, Entry] = {}
    for each in given:
        if isinstance(each, Entry):
            found = [each]
        elif isinstance(each, Run):
            seeds = [run for run in given if isinstance(run, Run) and run.entry == each.entry]
            found = group_entries(seeds) or [Entry(seeds, [])]
        else:
            try:
                found = [store.find_entry(each, rival)]
            except UserError:  # the name is a final run's, or else this refuses it too
                found = [Entry(store.find_seeds(each), [])]
        entries |= {entry.id: entry for entry in found}
    if not entries:
        raise UserError("Name at least one entry. See `escbench results`.")
    return list(entries.values())


def _same_audio(a: DatasetRecord, b: DatasetRecord) -> bool:
    return (a.heard, a.clips, a.fixed_length) == (b.heard, b.clips, b.fixed_length)


def _is_own(given: DatasetRecord, own: DatasetRecord) -> bool:
    """Whether this is the run's own dataset. With corrected labels, it counts as another."""
    return _same_audio(given, own) and (given.classes, given.labels) == (own.classes, own.labels)


def _require_test_clips(run: Run) -> None:
    if not run.protocol.scores or run.protocol.divides_clips:
        raise UserError(
            f"Under the {run.protocol.name} protocol, {run.about.title} holds out no whole clips "
            f"of {run.dataset.name}. Give a dataset of other recordings with --dataset."
        )
