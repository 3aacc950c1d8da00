"""Where each file lies in a home folder."""

import re
from dataclasses import dataclass
from pathlib import Path

RUN_FOLDER = re.compile(r"[0-9a-f]{16}")
FOLD_FILE = re.compile(r"fold-(?P<fold>-?\d+)\.(?P<kind>json|safetensors|unfinished|lock)")
RESULT = "run.json"
LOCAL = "local.json"  # the paths of a run's plugins and dataset, which its weights leave out
RESPONSE = "response.json"
EVALUATION = ".evaluation.json"  # ends the name of every evaluation file, exported ones too


@dataclass(frozen=True)
class RunFiles:
    home: Path
    id: str

    @property
    def folder(self) -> Path:
        return runs_folder(self.home) / self.id

    @property
    def result(self) -> Path:
        """The `Run`, with every fold that had finished when it was written."""
        return self.folder / RESULT

    @property
    def response(self) -> Path:
        """What the run's parts made of the test signal when its folds were started."""
        return self.folder / RESPONSE

    def fold_result(self, fold: int) -> Path:
        return self.folder / f"fold-{fold}.json"

    def weights(self, fold: int) -> Path:
        return self.folder / f"fold-{fold}.safetensors"

    def scratch(self, fold: int) -> Path:
        """The folder of an unfinished fold's checkpoint and progress."""
        return self.folder / f"fold-{fold}.unfinished"

    def progress(self, fold: int) -> Path:
        return self.scratch(fold) / "progress"

    def lock(self, fold: int) -> Path:
        return self.folder / f"fold-{fold}.lock"


def runs_folder(home: Path) -> Path:
    return home / "runs"


def imported_folder(home: Path) -> Path:
    """Where other people's results are kept, apart from anything that a run reuses."""
    return home / "imported"


def imported_evaluations(home: Path) -> Path:
    return imported_folder(home) / "evaluations"


def database_file(home: Path) -> Path:
    return home / "results.db"
