"""Results for other people: write them, check them, and take theirs in."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from escbench.arguments import several
from escbench.errors import UserError
from escbench.files import write_atomically
from escbench.folders import PathLike
from escbench.registry.discovery import Plugin, Registry
from escbench.results.layout import FOLD_FILE, LOCAL, RESPONSE
from escbench.results.publication import published_run
from escbench.results.reading import share_datasets
from escbench.results.run import Run
from escbench.results.verification import verified_run
from escbench.workflows.runs import open_store

Paths = PathLike | Iterable[PathLike]
Plugins = Plugin | Iterable[Plugin]


def export(
    runs: str | Run | Iterable[str | Run] = (), *, out: PathLike, home: PathLike | None = None
) -> list[Path]:
    """Write one JSON file a run, free of local paths. Returns the files.

    A model name or an entry's id selects all of its seeds. By default, every local run.
    """
    store = open_store(home)
    wanted = [runs] if isinstance(runs, str | Run) else list(runs)
    chosen = [] if wanted else [run for run in store.runs() if not run.imported]
    for each in wanted:
        chosen += [each] if isinstance(each, Run) else store.find_seeds(each)
    if not chosen:
        raise UserError(f"There is no local run in {store.home} to export. See `escbench run`.")

    files = {}
    for run in map(published_run, chosen):
        words = re.findall(r"\w+", f"{run.dataset.name[:40]} {run.settings.model.name[:40]}", re.A)
        name = "-".join([*words, f"seed{run.seed}", run.id[:8]]).lower()
        files[run.id] = Path(out).expanduser() / f"{name}.json"
        write_atomically(files[run.id], run.model_dump_json() + "\n")
    return list(files.values())


def verify(paths: Paths, *, plugins: Plugins = ()) -> list[Run]:
    """The runs in these result files and folders, once every one has passed its checks.

    Otherwise a `UserError` names each file that failed, and why.
    """
    files = result_files(paths)
    known = {
        name: dataset.traits["fingerprint"]
        for dataset in Registry(plugins).components("dataset")
        for name in (dataset.name, dataset.traits["title"])
        if dataset.traits["fingerprint"]
    }
    faults = []

    def passing() -> Iterator[Run]:
        for file in files:
            try:
                yield verified_run(file, known)
            except UserError as error:
                faults.append(f"{file} is rejected: {error}.")

    runs = share_datasets(passing())
    if faults:
        count = f"{len(faults)} of {len(files)} result files failed. Ask for a fresh export."
        raise UserError("\n".join([*faults, count]))
    return runs


def import_runs(paths: Paths, *, plugins: Plugins = (), home: PathLike | None = None) -> list[Run]:
    """Verify result files and keep them beside the local runs. Returns those that were new.

    If any file fails, none is imported.
    """
    return open_store(home).add_imported(verify(paths, plugins=plugins))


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
