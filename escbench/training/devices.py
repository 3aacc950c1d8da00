"""Where to train, and at what precision."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from escbench.errors import UserError
from escbench.results.settings import Precision


def choose_devices(text: str) -> list[torch.device]:
    """`auto` and `cuda` mean every visible GPU."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", text):
        raise UserError(f"There is no device {text!r}. Choose auto, cpu, cuda, cuda:N or mps.")
    if text == "mps" and not torch.backends.mps.is_available():
        raise UserError("This machine has no MPS device. Use --device cpu.")
    if text in ("cpu", "mps"):
        return [torch.device(text)]
    gpus = [torch.device("cuda", index) for index in range(torch.cuda.device_count())]
    if text == "auto":
        return gpus or [torch.device("cpu")]
    if chosen := [gpu for gpu in gpus if text in ("cuda", str(gpu))]:
        return chosen
    raise UserError(
        f"--device {text} is not available: torch sees {len(gpus)} CUDA devices. "
        "Use --device auto, or install a CUDA build of torch."
    )


def choose_precision(text: str, device: torch.device) -> Precision:
    if text == "float32":
        return "float32"
    if text == "bf16":
        return "bf16"
    if text != "auto":
        raise UserError(f"There is no precision {text!r}. Choose auto, float32 or bf16.")
    return "bf16" if _has_bf16(device) else "float32"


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
