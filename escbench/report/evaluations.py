"""Evaluations in words."""

from collections.abc import Iterable

from escbench.registry.names import parse, spell
from escbench.report import wording
from escbench.results.entries import Entry
from escbench.results.evaluated_entry import Evaluation
from escbench.results.evaluation import CLEAN
from escbench.results.portable import without_paths
from escbench.results.titles import name_with_options


def caveats(evaluation: Entry) -> list[str]:
    """All that must be said beside its score."""
    notes = wording.entry_caveats(evaluation)
    if not isinstance(evaluation, Evaluation) or evaluation.on_own_clips:
        return notes
    run, (unknown_class, trained_on) = evaluation.runs[0], evaluation.unscored
    of_own_score = [run.protocol.caveat, *run.dataset.caveats]
    training = ", ".join(filter(None, [run.dataset.name, run.dataset.edition_note]))
    notes = [
        f"trained on {training}",
        evaluation.dataset.edition_note,
        f"left out: {wording.plural(unknown_class, 'clip')} of other classes" * bool(unknown_class),
        f"left out of the folds that heard them in training: {wording.plural(trained_on, 'clip')}"
        * bool(trained_on),
        *(note for note in notes if note not in of_own_score),
    ]
    return list(filter(None, notes))


def names(evaluations: list[Evaluation]) -> dict[str, str]:
    """A name for each entry, by its id: its title, and where titles are equal, its id too."""
    titles = {each.id: name_with_options(each.runs[0]) for each in evaluations}
    shared = {title for title in titles.values() if list(titles.values()).count(title) > 1}
    return {id: f"{title} ({id[:8]})" if title in shared else title for id, title in titles.items()}


def snr_of(evaluation: Evaluation) -> float | None:
    condition = evaluation.records[0].condition
    snr = condition.options.get("snr") if condition else None
    return snr if isinstance(snr, int | float) else None


def without_snr(evaluation: Evaluation, among: Iterable[Evaluation]) -> str:
    """Its condition, such as "noise (colour=pink)". A default is named where another differs."""
    if not (condition := evaluation.records[0].condition):
        return CLEAN
    name, own = parse(condition.label)
    spelled = map(parse, dict.fromkeys(each.records[0].label for each in among))
    keys = dict.fromkeys(key for other, options in spelled if other == name for key in options)
    if snr_of(evaluation) is not None:
        keys.pop("snr", None)
    shown = {key: own.get(key, condition.options.get(key)) for key in keys}
    options = str(without_paths(spell(name, shown))).partition("[")[2][:-1]
    return f"{name} ({options})" if options else name


def condition_title(evaluation: Evaluation, among: Iterable[Evaluation]) -> str:
    """Such as "noise (colour=pink) at 10 dB"."""
    snr = snr_of(evaluation)
    return without_snr(evaluation, among) + ("" if snr is None else f" at {snr:g} dB")
