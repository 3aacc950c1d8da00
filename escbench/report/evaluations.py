"""Evaluations in words."""

from escbench.report import wording
from escbench.results.entries import Entry
from escbench.results.evaluated_entry import Evaluation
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
