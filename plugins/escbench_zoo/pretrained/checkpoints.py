"""Finding Hugging Face checkpoints, and saying exactly which weights a name stands for.

A pinned name is `NAME@REVISION`: a commit on the hub, or the digest of a folder's files. Front ends
take pinned names only. Their options are part of a run's id and of the feature cache's key, so
other weights never return an old score or old embeddings.
"""

import fnmatch
import functools
import hashlib
import importlib.util
import json
import re
from pathlib import Path
from typing import Any

import xxhash

import escbench

_FILES = ["config.json", "*processor_config.json", "model*.safetensors*"]
_PINNED = re.compile(r"(?P<name>.+)@(?P<revision>[0-9a-f]{40}|[0-9a-f]{16})")
_PRETRAINING = {
    "MIT/ast-finetuned-audioset-*": "ImageNet, AudioSet",
    "laion/clap-htsat-*": "LAION-Audio-630K, AudioSet",  # see github.com/LAION-AI/CLAP/issues/123
    "openai/whisper-*": "speech from the web",
    "facebook/wav2vec2-base-960h": "LibriSpeech",
    "microsoft/resnet-*": "ImageNet",
    "google/vit-*": "ImageNet",
}


def pin(text: str) -> str:
    """A folder, a name on the hub or `name@branch`, with the revision that it has now."""
    if not importlib.util.find_spec("transformers"):
        raise escbench.UserError(
            "Pretrained models need transformers. In escbench's folder: pip install '.[pretrained]'"
        )
    if _PINNED.fullmatch(text):
        return text
    if (folder := Path(text).expanduser()).is_dir():
        return f"{text}@{_digest(folder)}"
    name, _, branch = text.partition("@")
    return f"{name}@{_download(name, branch or 'main', 'config.json').name}"


def locate(checkpoint: str) -> Path:
    """The folder of a pinned name, downloaded if need be."""
    if not (pinned := _PINNED.fullmatch(checkpoint)):
        raise escbench.UserError(
            f"A front end must name its weights exactly. Write {pin(checkpoint)} for {checkpoint}."
        )
    name, revision = pinned.groups()
    if not (folder := Path(name).expanduser()).is_dir():
        return _download(name, revision, *_FILES)
    if _digest(folder) != revision:
        raise escbench.UserError(
            f"The files in {name} are no longer those of revision {revision}. "
            "Restore them, or train again."
        )
    return folder


def front_end(feature: str, *checkpoints: str, pretraining: str) -> str:
    """The text `feature[options]` that names a feature and pins these checkpoints in it."""
    if not checkpoints:
        raise escbench.UserError("Name at least one checkpoint, such as microsoft/resnet-50.")
    pinned = "+".join(map(pin, checkpoints))
    options = f"checkpoint={json.dumps(pinned)},pretraining={json.dumps(pretraining)}"
    return f"{feature}[{options}]"


def pretraining_of(checkpoint: str, pretraining: str = "") -> str:
    """What the weights have seen: as the user states it, else as far as it is known."""
    name = pinned["name"] if (pinned := _PINNED.fullmatch(checkpoint)) else checkpoint
    known = (data for pattern, data in _PRETRAINING.items() if fnmatch.fnmatchcase(name, pattern))
    return pretraining.strip() or next(known, f"unstated ({Path(name).name})")


def _digest(folder: Path) -> str:
    total = xxhash.xxh3_64()
    for path in sorted([*folder.glob("*.json"), *folder.glob("*.safetensors")]):
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, xxhash.xxh3_64).digest())
    return total.hexdigest()


@functools.cache
def _download(name: str, revision: str, *files: str) -> Path:
    """The hub's cache names each snapshot after its commit."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import tqdm

    class LateBar(tqdm):
        """Shows nothing for files that are already here."""

        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs | {"delay": 2.0})

    try:
        return Path(
            snapshot_download(
                name, revision=revision, allow_patterns=list(files), tqdm_class=LateBar
            )
        )
    except (OSError, ValueError) as error:
        raise escbench.UserError(
            f"{name} is no folder here, and the Hugging Face hub did not provide it. Check the "
            f"name and the connection, or name a folder that holds the model. ({error})"
        ) from error
