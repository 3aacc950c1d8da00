"""Start a plugin."""

from pathlib import Path

from escbench.authoring.scaffold import scaffold
from escbench.errors import UserError
from escbench.files import write_atomically
from escbench.folders import PathLike
from escbench.registry.discovery import Registry


def new_plugin(kind: str, name: str, *, package: bool = False, out: PathLike = ".") -> Path:
    """Write a working plugin into the folder `out`. Returns its file, or its package's folder."""
    texts, folder = scaffold(kind, name, package), Path(out).expanduser()
    created = folder / next(iter(texts)).parts[0]
    if created.exists():
        raise UserError(f"{created} exists already. Choose another name, or another --out.")
    if any(each.full_name == f"{kind} {name}" for each in Registry().components()):
        raise UserError(f"There is a {kind} named {name} already. Choose another name.")
    for path, text in texts.items():
        write_atomically(folder / path, text)
    return created
