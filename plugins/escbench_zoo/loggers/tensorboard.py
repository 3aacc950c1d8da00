"""Write each fold's curves for TensorBoard, if `ESCBENCH_TENSORBOARD` names a folder."""

import os
import re
import textwrap
from pathlib import Path
from typing import Any

import escbench

_MOST_OPEN = 32  # more than ever train at once in one process; a pruned trial never says it ended
_LONGEST_NAME = 120

_writers: dict[Path, Any] = {}  # the one that was used longest ago comes first


@escbench.hook
def escbench_epoch_ended(
    run: str,
    title: str,
    settings: Any,
    fold: int,
    epoch: int,
    loss: float,
    accuracy: float,
    validation: float | None,
) -> None:
    if not (root := os.environ.get("ESCBENCH_TENSORBOARD")):
        return
    # The title's end is kept, since it holds the seed and the trial.
    name = re.sub(r"[^\w .,=+\[\]-]", "_", title, flags=re.ASCII)[-_LONGEST_NAME:]
    folder = Path(root).expanduser() / f"{name} ({run[:8]})" / f"fold {fold}"
    writer = _writers[folder] = _writers.pop(folder, None) or _open(folder, epoch, settings)
    writer.add_scalar("loss/train", loss, epoch)
    writer.add_scalar("accuracy/train", accuracy, epoch)
    if validation is not None:
        writer.add_scalar("accuracy/validation", validation, epoch)
    writer.flush()
    if epoch == settings.epochs:
        _writers.pop(folder).close()
    elif len(_writers) > _MOST_OPEN:
        _writers.pop(next(iter(_writers))).close()


def _open(folder: Path, epoch: int, settings: Any) -> Any:
    try:
        from torch.utils.tensorboard import SummaryWriter
    except ImportError:
        raise escbench.UserError(
            'ESCBENCH_TENSORBOARD needs an extra. In the checkout: pip install ".[tensorboard]"'
        ) from None
    writer = SummaryWriter(folder, purge_step=epoch)  # a resumed fold repeats its last epochs
    parts = "\n".join(f"{role}: {part.label}" for role, part in settings.parts.items())
    writer.add_text("settings", textwrap.indent(parts, "    "), epoch)  # as code, not Markdown
    return writer
