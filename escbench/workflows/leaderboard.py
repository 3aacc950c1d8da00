"""Results as a static site."""

from pathlib import Path

from escbench.arguments import several
from escbench.errors import UserError
from escbench.folders import PathLike
from escbench.registry.components import Component
from escbench.registry.discovery import Registry
from escbench.report.board import Contest, Declarations, KnownDataset, contests
from escbench.report.leaderboard import write_leaderboard
from escbench.results import metrics
from escbench.results.publication import published_run
from escbench.results.reported import Reported
from escbench.workflows.publish import Paths, Plugins, verify
from escbench.workflows.runs import runs


def leaderboard(
    paths: Paths = (),
    *,
    out: PathLike,
    metric: str = metrics.DEFAULT,
    plugins: Plugins = (),
    home: PathLike | None = None,
) -> Path:
    """Write the leaderboard of these result files, or of the stored runs. Returns its index.html.

    Files are verified first. Nothing in `out` that this function did not write is touched.
    """
    return write_leaderboard(*gather(paths, plugins, home, metric), Path(out).expanduser())


def gather(
    paths: Paths, plugins: Plugins, home: PathLike | None, metric: str
) -> tuple[list[Contest], Declarations]:
    """The results, sorted into contests, and what the plugins add to them."""
    metrics.get(metric)  # a wrong name is refused before any file is read
    files = several(paths)
    registry = Registry(plugins, quiet=bool(files))  # verifying names any broken plugin
    declared = _declarations(registry)
    found = verify(files, plugins=registry.plugins) if files else runs(home=home)
    return contests(map(published_run, found), declared, metric), declared


def _declarations(registry: Registry) -> Declarations:
    reported: dict[str, list[Reported]] = {}
    for each in registry.components("reported"):
        reported.setdefault(each.summary.rstrip(".") or each.name, []).extend(_rows(each))
    return Declarations(
        datasets={
            each.name: KnownDataset(*(each.traits[n] for n in ("title", "fingerprint", "citation")))
            for each in registry.components("dataset")
        },
        models=[each.name for each in registry.components("model")],
        reported={heading: rows for heading, rows in reported.items() if rows},
    )


def _rows(component: Component) -> list[Reported]:
    try:
        return [Reported.model_validate(row) for row in component.builder()]
    except (TypeError, ValueError) as error:
        raise UserError(
            f"@escbench.reported({component.name!r}) must return a list of escbench.Reported "
            f"rows: {error}"
        ) from None
