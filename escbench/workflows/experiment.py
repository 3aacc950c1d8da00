"""What a study and an audit share: labelled variants, each trained with every seed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from escbench.errors import UserError
from escbench.execution.request import Request
from escbench.execution.runner import Runner
from escbench.folders import PathLike
from escbench.results.entries import Entry, group_entries
from escbench.results.portable import without_paths


def train_entries(
    runner: Runner, variants: Mapping[str, Request], seeds: Sequence[int]
) -> dict[str, Entry]:
    """Train every variant with every seed, as one plan. Finished folds are reused."""
    runs = iter(runner.run(seeded(variants, seeds)))
    return {label: group_entries([next(runs) for _ in seeds])[0] for label in variants}


def seeded(variants: Mapping[str, Request], seeds: Sequence[int]) -> list[Request]:
    if not seeds:
        raise UserError("Name at least one seed.")
    return [replace(each, seed=seed) for each in variants.values() for seed in seeds]


def report_path(out: PathLike, *names: str) -> Path:
    """Where to write a report: `out` if it is an HTML file, or else a file in that folder."""
    path = Path(out).expanduser()
    if path.suffix.lower() in (".html", ".htm"):
        return path
    stem = "-".join(re.findall(r"\w+", " ".join(map(without_paths, names))))
    return path / f"{stem[:80]}.html"
