"""Results as a static site."""

from pathlib import Path

from escbench.arguments import several
from escbench.errors import UserError
from escbench.folders import PathLike
from escbench.registry.components import Component
from escbench.registry.discovery import Registry
from escbench.report.board import Contest, contests
from escbench.report.declarations import Declarations, KnownDataset, KnownPart
from escbench.report.leaderboard import write_leaderboard
from escbench.report.site import Site
from escbench.results import metrics
from escbench.results.publication import published_run
from escbench.results.reported import Reported
from escbench.workflows.publish import Paths, Plugins, verify
from escbench.workflows.runs import runs

_DATASET_TRAITS = "title", "fingerprint", "citation", "recording_url"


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

    found, declared, registry = gather(paths, plugins, home, metric)
    site = Site.of(found, title, repository)
    reports = list(site_reports(found, declared, registry))
    return write_leaderboard(found, declared, Path(out).expanduser(), site, reports)


def gather(
    paths: Paths, plugins: Plugins, home: PathLike | None, metric: str
) -> tuple[list[Contest], Declarations, Registry]:
    """The results, sorted into contests, and what the plugins add to them."""
    metrics.get(metric)  # a wrong name is refused before any file is read
    files = several(paths)
    registry = Registry(plugins, quiet=bool(files))  # verifying names any broken plugin
    declared = _declarations(registry)
    found = verify(files, plugins=registry.plugins) if files else runs(home=home)
    return contests(map(published_run, found), declared, metric), declared, registry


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
                each.summary, " ".join(each.description.split()), each.traits.get("choices", "")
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
