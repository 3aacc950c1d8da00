"""The keyword arguments that every workflow which trains has in common."""

from collections.abc import Iterable, Mapping
from typing import TypedDict, Unpack

from escbench.execution.request import ExecutorName, Resources
from escbench.execution.runner import Runner
from escbench.folders import Folders, PathLike
from escbench.registry.discovery import Plugin, Registry


class Setup(TypedDict, total=False):
    device: str
    precision: str
    executor: ExecutorName
    workers: int | None
    threads: int | None
    slurm: Mapping[str, str]
    plugins: Plugin | Iterable[Plugin]
    data: PathLike | None
    home: PathLike | None
    cache: PathLike | None


def make_runner(kind: type[Runner] = Runner, /, **setup: Unpack[Setup]) -> Runner:
    folders = Folders.resolve(
        setup.pop("data", None), setup.pop("home", None), setup.pop("cache", None)
    )
    registry = Registry(setup.pop("plugins", ()))
    return kind(registry, folders, Resources(**setup))  # type: ignore[misc]
