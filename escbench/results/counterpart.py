"""The tested counterpart of a final model: the same settings, scored on held-out clips."""

from escbench import protocols
from escbench.results import metrics
from escbench.results.calibration import temperature_of
from escbench.results.dataset_record import DatasetRecord
from escbench.results.entries import Entry, group_entries
from escbench.results.response import Response, differences
from escbench.results.run import Run
from escbench.results.settings import Settings, design_id
from escbench.results.store import Store
from escbench.results.summary import Summary


def counterpart(
    store: Store, settings: Settings, dataset: DatasetRecord, response: Response
) -> Entry | None:
    """The stored entry with these settings under the default protocol, if there is one.

    That protocol keeps the last epoch, as a final model does. A run counts only if it gave the
    same response and its split does not leak.
    """
    tested = settings.model_copy(update={"protocol": protocols.DEFAULT})
    runs = [
        run
        for run in store.of_design(design_id(tested, dataset))
        if not (run.dataset.leaks or differences(run.response, response))
    ]
    return max(group_entries(runs), key=lambda entry: len(entry.runs[0].folds), default=None)


def final_temperature(
    store: Store, settings: Settings, dataset: DatasetRecord, response: Response
) -> float | None:
    """The temperature for a final model, fitted to its counterpart's predictions, if any."""
    entry = counterpart(store, settings, dataset, response)
    return temperature_of(entry.runs) if entry else None


def estimate_of(store: Store, final: Run) -> Summary | None:
    """What to expect of a final model: the score of its counterpart, with that score's caveats."""
    if not (entry := counterpart(store, final.settings, final.dataset, final.response)):
        return None
    return {
        "entry": entry.id,
        "accuracy": entry.score(metrics.DEFAULT),
        "interval": entry.interval,
        "seeds": entry.seeds,
        "caveats": list(dict.fromkeys(note for run in entry.runs for note in run.caveats)),
    }
