"""Training as it is done without escbench, on the very segments that escbench would use."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import loky
import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, RandomSampler, TensorDataset

from escbench.data.views import MAIN
from escbench.training.examples import Examples
from escbench.training.sampler import Sampler
from escbench_zoo.recipes.optimizers import decay_groups
from support import ROOT
from support.stopwatch import L2, RATE


@dataclass
class Task:
    """One fold: an untrained network, and standardised segments in the host's memory."""

    network: nn.Module
    train: dict[str, Tensor]
    labels: Tensor
    test: dict[str, Tensor]
    scored: Examples
    batch: int
    steps: int  # of one epoch
    epochs: int

    def accuracy(self, logits):
        """By clip, given the logits of the test segments."""
        rows, clips = self.scored.rule.combine(logits.softmax(1), self.scored.segments[:, 0])
        return (clips.argmax(1) == self.scored.labels[rows]).double().mean().item()


def tasks_of(runner, request):
    """The folds of a run. This also fills the feature cache."""
    (run,) = runner.plan([request])
    pipeline, recipe, record = run.pipeline(), run.recipe(), run.dataset
    for fold in run.folds:
        examples = runner.job(run, fold).examples(pipeline, torch.device("cpu"))
        train, scored = examples.train, examples.scored
        torch.manual_seed(fold)
        classifier = pipeline.classifier(len(record.classes))
        for weight in classifier.module.parameters():  # back to the layout that torch gave it
            weight.data = torch.empty(weight.shape).copy_(weight.data)
        classifier.standardised.calibrate(train)
        standardise, sampler = classifier.standardised.inputs, Sampler(train, recipe, 0)
        yield Task(
            network=classifier.module,
            train=standardise(train.inputs(train.segments)),
            labels=train.segment_labels,
            test=standardise(scored.inputs(scored.segments)),
            scored=scored,
            batch=sampler.batch,
            steps=sampler.steps,
            epochs=recipe.epochs,
        )


def plain_loop(task, device):
    """Float32, a DataLoader, and torch's defaults. Returns training's seconds and the accuracy."""
    network = task.network.to(device).train()
    optimizer = torch.optim.Adam(decay_groups(network, 2 * L2), RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, task.epochs * task.steps)
    segments = TensorDataset(task.labels, *task.train.values())
    order = RandomSampler(segments, num_samples=task.steps * task.batch)
    loader = DataLoader(segments, task.batch, sampler=order)

    def forward(tensors):
        views = {name: x.to(device) for name, x in zip(task.train, tensors, strict=True)}
        return network(views.pop(MAIN), **views)

    start = time.perf_counter()
    for _ in range(task.epochs):
        for labels, *tensors in loader:
            loss = nn.functional.cross_entropy(forward(tensors), labels.to(device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
    assert loss.isfinite()  # which also waits for a GPU
    seconds = time.perf_counter() - start

    network.eval()
    with torch.no_grad():
        batches = DataLoader(TensorDataset(*task.test.values()), task.batch)
        logits = torch.cat([forward(tensors) for tensors in batches]).cpu()
    return seconds, task.accuracy(logits)


def under_autrainer(tasks, device, environment, folder):
    """All folds in one process. Returns torch's version, and the whole time, training, accuracy."""
    folds = [_export(task, device, folder / str(number)) for number, task in enumerate(tasks)]
    order = {"folds": folds, "threads": loky.cpu_count(), "path": sys.path}
    command = [Path(environment, "bin", "python"), ROOT / "tests/benchmarks/autrainer/train.py"]
    start = time.perf_counter()
    subprocess.run(command, input=json.dumps(order), text=True, cwd=folder, check=True)
    whole = time.perf_counter() - start
    results = [dict(np.load(Path(fold["folder"], "run", "result.npz"))) for fold in folds]
    logits = (torch.from_numpy(result["logits"]) for result in results)
    seconds = sum(float(result["seconds"]) for result in results)
    return results[0]["torch"], (whole, seconds, mean(map(Task.accuracy, tasks, logits)))


def _export(task, device, folder):
    """As autrainer caches features: a file for each example. This is not timed."""
    (folder / "default").mkdir(parents=True)
    shapes = {name: x.shape[1:] for name, x in task.train.items()}
    torch.save((task.network, shapes), folder / "network.pt")
    splits = {
        "train": (task.train, task.labels),
        "dev": (task.train, task.labels[:2]),  # it must have one; a last epoch needs none
        "test": (task.test, task.scored.segment_labels),
    }
    for split, (views, labels) in splits.items():
        rows = ["path,label"]
        for at, label in enumerate(labels.tolist()):
            values = torch.cat([x[at].flatten() for x in views.values()])
            np.save(folder / "default" / f"{split}-{at}.npy", values.numpy())
            rows.append(f"{split}-{at}.npy,class-{label:03}")
        (folder / f"{split}.csv").write_text("\n".join(rows))
    steps = task.epochs * task.steps
    sizes = {"batch": task.batch, "steps": steps, "rate": RATE, "decay": 2 * L2}
    return {"folder": str(folder), "device": str(device), **sizes}
