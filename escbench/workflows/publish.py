"""Results for other people: write them, check them, and take theirs in."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from escbench.arguments import several
from escbench.errors import UserError
from escbench.files import write_atomically
from escbench.folders import PathLike
from escbench.registry.discovery import Plugin, Registry
from escbench.report.wording import plural
from escbench.results.evaluation import RunEvaluation
from escbench.results.evaluation_files import (
    add_imported_evaluations,
    stored_evaluations,
    verified_evaluation,
)
from escbench.results.layout import EVALUATION, FOLD_FILE, LOCAL, RESPONSE
from escbench.results.publication import published_evaluation, published_run
from escbench.results.reading import share_datasets
from escbench.results.run import Run
from escbench.results.verification import verified_run
from escbench.terminal import say
from escbench.workflows.runs import open_store

Paths = PathLike | Iterable[PathLike]
Plugins = Plugin | Iterable[Plugin]
Value = TypeVar("Value")


def export(
    runs: str | Run | Iterable[str | Run] = (), *, out: PathLike, home: PathLike | None = None
) -> list[Path]:
    """Write one JSON file a run, and one for each evaluation of it. Returns the files.

    They hold no local path. A model name or an entry's id selects all of its seeds. By default,
    every local run.
    """
    store = open_store(home)
    wanted = [runs] if isinstance(runs, str | Run) else list(runs)
    chosen = [] if wanted else [run for run in store.runs() if not run.imported]
    for each in wanted:
        chosen += [each] if isinstance(each, Run) else store.find_seeds(each)
    if not chosen:
        raise UserError(f"There is no local run in {store.home} to export. See `escbench run`.")

    files = {}
    for run in chosen:
        public = published_run(run)
        names = f"{public.dataset.name[:40]} {public.settings.model.name[:40]}"
        stem = "-".join([*re.findall(r"\w+", names, re.A), f"seed{run.seed}", run.id[:8]]).lower()
        records: dict[str, Run | RunEvaluation] = {f"{stem}.json": public}
        for evaluation in stored_evaluations(store.home, run):
            records[f"{stem}-{evaluation.key[:8]}{EVALUATION}"] = published_evaluation(evaluation)
        for name, record in records.items():
            files[name] = Path(out).expanduser() / name
            write_atomically(files[name], record.model_dump_json() + "\n")
    return list(files.values())


def verify(paths: Paths, *, plugins: Plugins = ()) -> list[Run]:
    """The runs in these result files and folders, once every one has passed its checks.

    Otherwise a `UserError` names each file that failed, and why.
    """
    return verified(paths, plugins)[0]


def verified(paths: Paths, plugins: Plugins) -> tuple[list[Run], list[RunEvaluation]]:
    """The runs and the evaluations in these files. An evaluation is checked against its run."""
    files = result_files(paths)
    known = {
        name: dataset.traits["fingerprint"]
        for dataset in Registry(plugins).components("dataset")
        for name in (dataset.name, dataset.traits["title"])
        if dataset.traits["fingerprint"]
    }
    faults = []

    def passing(check: Callable[[Path], Value], evaluations: bool) -> Iterator[Value]:
        for file in files:
            if is_evaluation(file) == evaluations:
                try:
                    yield check(file)
                except UserError as error:
                    faults.append(f"{file} is rejected: {error}.")

    runs = share_datasets(passing(partial(verified_run, known=known), evaluations=False))
    check = partial(verified_evaluation, runs=runs, known=known)
    evaluations = list(passing(check, evaluations=True))
    if faults:
        count = f"{len(faults)} of {len(files)} result files failed. Ask for a fresh export."
        raise UserError("\n".join([*faults, count]))
    return runs, evaluations


def import_runs(paths: Paths, *, plugins: Plugins = (), home: PathLike | None = None) -> list[Run]:
    """Verify result files and keep them beside the local runs. Returns those that were new.

    If any file fails, none is imported.
    """
    store, (runs, evaluations) = open_store(home), verified(paths, plugins)
    added = store.add_imported(runs)
    if count := add_imported_evaluations(store.home, evaluations):
        say(f"Imported {plural(count, 'new evaluation')}.")
    return added


def is_evaluation(file: Path) -> bool:
    return file.name.lower().endswith(EVALUATION)


def result_files(paths: Paths) -> list[Path]:
    files: dict[Path, Path] = {}
    for given in several(paths):
        path = Path(given).expanduser()
        if not (path.is_dir() or path.is_file()):
            raise UserError(f"There is no file or folder {given}. `escbench export` writes them.")
        found = sorted(_scan(path)) if path.is_dir() else [path]
        if not found:
            raise UserError(f"{given} holds no result files (*.json). See `escbench export`.")
        files |= {file.resolve(): file for file in found}
    return list(files.values())


def _scan(folder: Path) -> Iterator[Path]:
    for path in folder.rglob("*.[jJ][sS][oO][nN]"):
        parts = path.relative_to(folder).parts
        if path.is_file() and not any(
            each[0] == "." or each in (LOCAL, RESPONSE) or FOLD_FILE.fullmatch(each)
            for each in parts
        ):
            yield path
