"""Upgrade a result file of format 1, which escbench 0.1.0 wrote.

A run keeps its id and its predictions. Its entry gets the id that the same settings have today.
"""

from typing import Any

from escbench.digest import digest
from escbench.results.dataset_record import ORIGINAL
from escbench.results.portable import without_paths
from escbench.results.run import Run
from escbench.results.settings import entry_id

# Format 1 knew code by a digest of its text. These are the core's and the built-ins' at version 1.
_RELEASED = """
    03bbace649d14a3a 0ed981e4b894ec01 17290ccec710dff6 2764872c7be35e6f 277a3455b78a54f9
    290fc7325093c42d 2c42d0af6061d63b 2fa442b361150812 3057e10f934f5e91 308a86b47ab3b12d
    33cad2ea61af85a0 3d4df39c1ccd9e6a 3e6996951c661aac 4099ca28da5e6a94 4120bb3e7264e5c7
    42a39c08e60f7cad 4a341560ee387c06 4ff785029ad2448e 55a3b3a7aa49455d 592b8ccbaf6e6b45
    59b2639ab682294d 66bc560c2183f5e5 6df0f24e67c40bf5 7836e02e6758da23 7952222f7c69f1f1
    854bcf905a4e4a02 8d30f5c70803cd6e 8dee7d3578a9865e 9001653bcd226bed 90853b85305a17a2
    99e0d1e0b51408a2 9ba96f045264de2a 9cbd6e85ec6f0d3e 9f124ba16bdcffa9 afd44a73a273a41a
    b1ec17a521b95459 b5a53f792c3dd3e4 b9b072d522e172e4 bd457e403b21376f bd9ae57c6359093b
    bfb55dcba6548920 cc6eb1711feda28b d376d1ef5269b188 d9053de9426b9add db3ab7cebb7e0a44
    e164bb8d597cdbcc e46f3fc10509132f e539c30bbe08b765 e6b75060737534b7 f1b7d7acdfce83a8
    f47610ea2fb7ffe5 fcc1e89f378c445e fde39fd930fe7645
"""
# It knew audio by a digest of its files: ESC-10's Ogg release, then ESC-50 and ESC-10 at 16 kHz.
_EDITIONS = {
    "5473ac600082b516": ORIGINAL,
    "9828c55e987eab89": "16 kHz copy",
    "7499e21d82711eb2": "16 kHz copy",
}


def upgrade(content: dict[str, Any]) -> Run:
    """The run in a format 1 file. Content of another shape raises one of the usual errors."""
    settings, dataset = content["settings"], content["dataset"]
    parts = {key: _part(settings[key]) for key in ("model", "features", "attention", "recipe")}
    views = {name: _part(view) for name, view in settings["views"].items()}
    official = dataset["fold_origin"] == "official"
    marks = {
        "edition": _EDITIONS.get(dataset["audio"], "") if official else "",
        "recordings_known": official or dataset["groups"] != dataset["clips"],
    }
    run = Run.model_validate(
        content
        | {
            "format": 2,
            "settings": settings | parts | {"views": views, "core": _code(settings["core"])},
            "dataset": dataset | marks,
        }
    )
    # An edited file keeps the entry that it states, which `verify` then finds not to fit.
    if run.entry != _entry_id(settings, run):
        return run
    entry = entry_id(run.settings, run.dataset)
    return run.model_copy(update={"entry": entry, "first_entry": run.entry})


def _part(part: dict[str, Any] | None) -> dict[str, Any] | None:
    return part and part | {"code": _code(part["code"])}


def _code(text_digest: str) -> dict[str, Any]:
    return {"version": 1} if text_digest in _RELEASED.split() else {"edits": text_digest}


def _entry_id(settings: dict[str, Any], run: Run) -> str:
    dataset = run.dataset
    reading = [dataset.duration, dataset.fixed_length, dataset.fold_origin]
    return digest([without_paths(settings), dataset.fingerprint, dataset.audio, reading])
