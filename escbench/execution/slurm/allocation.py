"""What each job asks Slurm for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import torch

from escbench.errors import UserError
from escbench.execution.request import Resources

_MINUTES, _FEWEST_MINUTES = 120, 5  # the warning comes up to 150 s before the limit
_OWN_SETTINGS = re.compile(
    r"array|error|output|open-mode|job-name|nodes|ntasks.*|signal|(no-)?requeue|wait|wrap"
    r"|parsable|quiet|test-only|clusters|cpus-per-gpu"
)


@dataclass(frozen=True)
class Allocation:
    minutes: int
    cpus: int | None  # else one for each thread
    device: torch.device
    others: Mapping[str, str]  # long options of sbatch, which judges them

    @classmethod
    def of(cls, resources: Resources) -> Self:
        others = _checked(resources.slurm)
        minutes = _minutes(others.pop("time", str(_MINUTES)))
        cpus = _cpus(others.pop("cpus-per-task", None), resources.threads)
        return cls(minutes, cpus, _device(resources.device, others), others)


def _checked(given: Mapping[str, object]) -> dict[str, str]:
    settings = {k.lstrip("-").lower().replace("_", "-"): str(v) for k, v in given.items()}
    for key, value in settings.items():
        if not (re.fullmatch(r"[a-z][a-z-]+", key) and value.isprintable()):
            raise UserError(
                f"--slurm takes a long option of sbatch and one line of text, such as "
                f"partition=gpu, not {f'{key}={value}'!r}."
            )
        if _OWN_SETTINGS.fullmatch(key):
            raise UserError(f"Leave out --slurm {key}: escbench runs each fold as one plain job.")
    return settings


def _minutes(text: str) -> int:
    if match := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)|(\d+)", text):
        days, hours, minutes, seconds, alone = map(int, match.groups("0"))
        if (total := alone + 1440 * days + 60 * hours + minutes + (seconds > 0)) >= _FEWEST_MINUTES:
            return total
    raise UserError(
        f"--slurm time takes at least {_FEWEST_MINUTES} minutes, written as 90, 1:30:00 or "
        f"2-00:00:00, not {text!r}."
    )


def _cpus(text: str | None, threads: int | None) -> int | None:
    if text is not None and not (text.isdecimal() and int(text) >= (threads or 1)):
        raise UserError(
            f"--slurm cpus-per-task takes a whole number of at least {threads or 1}, one for each "
            f"thread, not {text!r}."
        )
    return None if text is None else int(text)


def _device(text: str, settings: dict[str, str]) -> torch.device:
    """`auto` is a GPU if the settings ask for one; `cuda` adds that to them if they do not."""
    if text not in ("auto", "cpu", "cuda"):
        raise UserError(f"Slurm picks the device. Use --device auto, cpu or cuda, not {text}.")
    has_gpu = "gpu" in settings.get("gres", "") or any(key.startswith("gpus") for key in settings)
    if text == "cuda" and not has_gpu:
        settings["gres"] = ",".join(filter(None, [settings.get("gres"), "gpu:1"]))
    return torch.device("cuda" if text == "cuda" or (text == "auto" and has_gpu) else "cpu")
