"""Results as a static site."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from escbench.arguments import several
from escbench.collector import collecting_less
from escbench.errors import UserError
from escbench.folders import PathLike
from escbench.registry.components import Component
from escbench.registry.discovery import Registry
from escbench.report.board import contests
from escbench.report.declarations import Declarations, KnownDataset, KnownPart
from escbench.report.leaderboard import write_leaderboard
from escbench.report.site import Site
from escbench.results import metrics
from escbench.results.evaluation import RunEvaluation
from escbench.results.evaluation_files import stored_evaluations
from escbench.results.publication import published_evaluation, published_run
from escbench.results.reported import Reported
from escbench.results.run import Run
from escbench.workflows.lineup import retitled
from escbench.workflows.publish import Paths, Plugins, verified
from escbench.workflows.runs import open_store

_DATASET_TRAITS = "title", "fingerprint", "citation", "recording_url"


class Gathered(NamedTuple):
    """Results without local paths, and what the installed plugins add to them."""

    runs: list[Run]
    evaluations: Iterable[RunEvaluation]  # stored ones are read only if this is iterated
    declared: Declarations
    registry: Registry


def leaderboard(
    paths: Paths = (),
    *,
    out: PathLike,
    metric: str = metrics.DEFAULT,
    title: str = "",
    repository: str = "",
    plugins: Plugins = (),
    home: PathLike | None = None,
) -> Path:
    """Write the leaderboard of these result files, or of the stored runs. Returns its index.html.

    `title` heads the site, and `repository` is the web address at which results are submitted.
    Files are verified first. Nothing in `out` that this function did not write is touched.
    """
    from escbench.workflows.site_reports import site_reports  # a table has no need of the runner

    metrics.get(metric)  # a wrong name is refused before any file is read
    with collecting_less():
        runs, evaluations, declared, registry = gather(paths, plugins, home)
        found = contests(retitled(runs, registry), declared, metric)
        site = Site.of(found, title, repository)
        reports = list(site_reports(found, list(evaluations), declared, registry))
        return write_leaderboard(found, declared, Path(out).expanduser(), site, reports)


def gather(paths: Paths, plugins: Plugins, home: PathLike | None) -> Gathered:
    """From these files and folders once they are verified, or else from the stored runs."""
    files = several(paths)
    registry = Registry(plugins, quiet=bool(files))  # verifying names any broken plugin
    declared = _declarations(registry)
    evaluations: Iterable[RunEvaluation]
    if files:
        runs, evaluations = verified(files, registry.plugins)
    else:
        store = open_store(home)
        runs = store.runs()
        evaluations = (each for run in runs for each in stored_evaluations(store.home, run))
    published = list(map(published_run, runs)), map(published_evaluation, evaluations)
    return Gathered(*published, declared, registry)


def _declarations(registry: Registry) -> Declarations:
    reported: dict[str, list[Reported]] = {}
    for each in registry.components("reported"):
        heading = each.traits["title"] or each.summary.rstrip(".") or each.name
        reported.setdefault(heading, []).extend(_rows(each))
    return Declarations(
        datasets={
            each.name: KnownDataset(*(each.traits[n] for n in _DATASET_TRAITS))
            for each in registry.components("dataset")
        },
        models=[each.name for each in registry.components("model")],
        reported={heading: rows for heading, rows in reported.items() if rows},
        parts={
            (each.kind, each.name): KnownPart(
                each.traits["title"],
                each.summary,
                " ".join(each.description.split()),
                each.traits.get("choices", ""),
            )
            for each in registry.components()
        },
    )


def _rows(component: Component) -> list[Reported]:
    try:
        return [Reported.model_validate(row) for row in component.builder()]
    except (TypeError, ValueError) as error:
        raise UserError(
            f"@escbench.reported({component.name!r}) must return a list of escbench.Reported "
            f"rows: {error}"
        ) from None
