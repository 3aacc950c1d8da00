"""The hardware and the libraries behind a figure."""

import functools
import platform
from importlib.metadata import version

import torch

from escbench.results.fold import Environment

_LIBRARIES = ("escbench", "numpy", "soundfile", "soxr", "scikit-learn", "numba")


def describe_environment(device: torch.device) -> Environment:
    return Environment(
        hardware=hardware(device),
        device=device.type,
        threads=torch.get_num_threads(),
        versions=_versions(),
    )


def hardware(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    name = str(torch.cpu.get_capabilities().get("cpu_name") or platform.machine()).strip()
    return name if device.type == "cpu" else f"{name} ({device.type})"


@functools.cache
def _versions() -> dict[str, str]:
    found = {"python": platform.python_version(), "torch": str(torch.__version__)}
    return found | {name: version(name) for name in _LIBRARIES}
