"""Where to train, and at what precision."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast, get_args

import torch

from escbench.errors import UserError
from escbench.results.settings import Precision
from escbench.terminal import say


def choose_devices(text: str) -> list[torch.device]:
    """`auto` and `cuda` mean every GPU that torch can use. `auto` falls back to the CPU."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", text):
        raise UserError(f"There is no device {text!r}. Choose auto, cpu, cuda, cuda:N or mps.")
    if text == "mps" and not torch.backends.mps.is_available():
        raise UserError("This machine has no MPS device. Use --device cpu.")
    if text in ("cpu", "mps"):
        return [torch.device(text)]
    gpus = [torch.device("cuda", index) for index in range(torch.cuda.device_count())]
    asked = [gpu for gpu in gpus if text in ("auto", "cuda", str(gpu))]
    obstacles = {gpu: _obstacle(gpu) for gpu in asked}
    usable = [gpu for gpu in asked if not obstacles[gpu]]
    reasons = " ".join(dict.fromkeys(filter(None, obstacles.values())))
    if text != "auto" and not usable:
        absent = f"torch sees {len(gpus)} CUDA devices. Use --device auto, or install a CUDA build."
        raise UserError(f"--device {text} is not available: {reasons or absent}")
    if reasons:
        say(f"Using {'the other GPUs' if usable else 'the CPU'}: {reasons}")
    return usable or [torch.device("cpu")]


def _obstacle(gpu: torch.device) -> str:
    """Why this build of torch cannot use a GPU that it sees, with the cure. Empty if it can."""
    with warnings.catch_warnings(action="ignore"):  # torch warns of both, at length
        if not torch.cuda.is_available():
            return (
                f"CUDA does not start. The NVIDIA driver may be too old for torch's CUDA "
                f"{torch.version.cuda}: update it, or install a torch built for an older CUDA."
            )
        major, minor = torch.cuda.get_device_capability(gpu)
        targets = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    # Machine code runs on later cards of its generation, and `compute` code on all later cards.
    runs = any(
        (int(first), int(second)) <= (major, minor) and (kind == "compute" or int(first) == major)
        for kind, first, second in targets
    )
    if runs or not targets:  # builds for AMD cards name their targets otherwise
        return ""
    return (
        f"this build of torch has no code for the {torch.cuda.get_device_name(gpu)} "
        f"(sm_{major}{minor}). Install one that has, from pytorch.org."
    )


def choose_precision(text: str, device: torch.device) -> Precision:
    """`auto` never means float16, which has not been compared with bf16 on a GPU."""
    if text == "auto":
        return "bf16" if _has_bf16(device) else "float32"
    if text not in get_args(Precision):
        raise UserError(f"There is no precision {text!r}. Choose auto, float32, bf16 or float16.")
    return cast(Precision, text)


def _has_bf16(device: torch.device) -> bool:
    """Emulated bf16 is many times slower than float32, so only real instructions count."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    capabilities = torch.cpu.get_capabilities()
    instructions = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    return device.type == "cpu" and bool(instructions) and _onednn_uses_bf16()


def _onednn_uses_bf16() -> bool:
    return bool(
        torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


@contextmanager
def reproducible(device: torch.device) -> Iterator[None]:
    """On a GPU: deterministic kernels where they exist, and float32 that really is float32."""
    if device.type != "cuda":
        yield
        return
    before = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode("warn")
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    try:
        with torch.backends.cudnn.flags(
            enabled=True, benchmark=False, deterministic=True, allow_tf32=False
        ):
            yield
    finally:
        torch.set_deterministic_debug_mode(before)
