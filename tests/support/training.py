"""Run the small test model, and read back what it stored."""

import csv
import os
import shutil
from pathlib import Path

import safetensors.torch
import torch

import escbench
from escbench.results.layout import RunFiles
from support.plugins import PLUGINS


def train(model="small", dataset="demo", **given):
    defaults = {"epochs": 3, "folds": 1, "device": "cpu", "executor": "inline", "threads": 1}
    return escbench.run(model, dataset, **{"plugins": PLUGINS} | defaults | given)[0]


def copy_of_demo(folder, change=lambda row: row):
    """The demo set as a manifest. `change` may edit each row, or the file that it names."""
    corpus = escbench.load_dataset("demo")
    record = corpus.record
    folder.mkdir()
    with (folder / "clips.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, ["path", "label", "fold"])
        writer.writeheader()
        for index, source in enumerate(corpus.paths):
            path = shutil.copy(source, folder / f"{index:03}.wav")
            row = {"path": path, "label": record.classes[record.labels[index]]}
            row = change(row | {"fold": record.folds[index]})
            writer.writerow(row | {"path": path.name})
    return folder / "clips.csv"


def weights(run, fold=1, home=None):
    files = RunFiles(Path(home or os.environ["ESCBENCH_HOME"]), run.id)
    return safetensors.torch.load_file(files.weights(fold))


def same_weights(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[k], second[k]) for k in first)


def outcome(fold):
    return fold.clips, fold.predicted, fold.confidence, fold.curve


def interrupt_after(monkeypatch, steps):
    """Checkpoint after every step, and press Ctrl-C once `steps` more have run."""
    left = iter(range(steps))

    def advanced(monitor, share):
        if next(left, None) is None:
            raise KeyboardInterrupt

    monkeypatch.setattr("escbench.training.loop.CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr("escbench.execution.monitor.Monitor.advanced", advanced)
