"""Golden trainings: each built-in and each path through the core, trained briefly on twelve clips.

Their recorded outcomes say what a version computes. `make versions` vouches for edited code only if
it still gives them.
"""

import json
import shutil

import numpy as np
import soundfile

import escbench
from support import ROOT
from support.plugins import PLUGINS
from support.pretrained import small_spelling

RECORDED = ROOT / "tests" / "golden" / "recorded.json"
TOLERANCE = 5e-3  # relative; processors and releases of torch round differently
RATE = 22050

SMALL = {"model": "small", "recipe": "standard[lr=0.01,batch=8]"}
CORE = {
    "official": SMALL,
    "validated": SMALL | {"protocol": "validated", "epochs": 4},
    "development": SMALL | {"protocol": "development"},
    "shuffled-clips": SMALL | {"protocol": "shuffled-clips", "seeds": 1},
    "shuffled-segments": SMALL | {"protocol": "shuffled-segments", "folds": 2},
    "augmented at every depth": SMALL | {"recipe": "every-depth"},
    "past a hundred steps": SMALL | {"recipe": "standard[lr=1e-4,batch=2]", "epochs": 12},
    "a further view": SMALL | {"attention": "tf-weighted"},
    "an estimator": {"model": "mfcc-knn[neighbours=3]"},
}
# A model's own training covers its recipe and its front end. These are what that leaves out.
FURTHER = {
    "recipe band-masks": {"model": "sffm", "recipe": "band-masks"},
    "recipe escnet-quick": {"model": "escnet", "recipe": "escnet-quick"},
    "recipe standard": SMALL,
    "recipe hf-audio": {"model": "hf-audio[finetune=true]"},
    "recipe imagenet": {"model": "imagenet[finetune=true]"},
    "feature cst": {"model": "mfcc-svm", "features": "cst"},
    "feature mfcc": {"model": "mfcc-svm", "features": "mfcc[deltas=2]"},
}


def trainings():
    """The arguments of `escbench.run` for each golden training, by its name."""
    names = [(each.kind, each.name) for each in escbench.catalogue().components]
    return (
        {f"core, {name}": arguments for name, arguments in CORE.items()}
        | {f"model {name}": {"model": name} for kind, name in names if kind == "model"}
        | {
            f"attention {name}": {"model": "sffm", "attention": name}
            for kind, name in names
            if kind == "attention"
        }
        | FURTHER
    )


def write_clips(folder):
    """A manifest of pulsing tones in noise: two classes, three folds, some ending in silence."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = ["path,label,fold,group"]
    for number in range(12):
        random, label = np.random.RandomState(number), number % 2
        time = np.arange(round((1.1 + 0.1 * (number % 5)) * RATE)) / RATE
        tone = np.sin(2 * np.pi * random.uniform(300, 600) * (1 + 2 * label) * time)
        wave = 0.4 * tone * np.cos(np.pi * (2 + number) * time) + random.normal(0, 0.05, len(time))
        wave[RATE:] *= number % 3 > 0
        soundfile.write(folder / f"{number:02}.wav", wave, RATE, "PCM_16")
        rows.append(f"{number:02}.wav,{['low', 'high'][label]},{number // 4 + 1},take-{number}")
    (folder / "tones.csv").write_text("\n".join(rows), encoding="utf-8")
    return folder / "tones.csv"


def spelled(arguments, folder):
    """The arguments, with a tiny checkpoint in place of a pretrained model's own."""
    name, _, options = arguments["model"].partition("[")
    small = small_spelling(name, folder)
    if options:
        small = f"{small[:-1]},{options}" if small != name else arguments["model"]
    defaults = {"epochs": 2, "folds": 1, "precision": "float32", "plugins": PLUGINS}
    return defaults | arguments | {"model": small, "dataset": folder / "tones.csv"}


def train(arguments, folder):
    """`folder` holds the clips that `write_clips` made."""
    home, place = folder / "home", {"device": "cpu", "executor": "inline", "threads": 1}
    try:
        (run,) = escbench.run(**spelled(arguments, folder), **place, home=home)
    finally:
        shutil.rmtree(home, ignore_errors=True)
    return run


def outcome(run):
    (fold,) = run.folds
    first = zip(fold.predicted, fold.confidence, strict=True)
    return {
        "clips": fold.clips,
        "first class": [round(1 - sure if label else sure, 4) for label, sure in first],
        "training loss": [point.train_loss for point in fold.curve],
        "test loss": [point.test_loss for point in fold.curve if point.test_loss is not None],
    }


def differences(found, expected):
    """The names of the figures in which two outcomes disagree."""
    return [
        name
        for name, values in expected.items()
        if len(found[name]) != len(values)
        or not np.allclose(found[name], values, rtol=TOLERANCE, atol=TOLERANCE / 5)
    ]


def recorded():
    return json.loads(RECORDED.read_text(encoding="utf-8"))


def record(outcomes):
    lines = (f"{json.dumps(name)}: {json.dumps(outcomes[name])}" for name in sorted(outcomes))
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
