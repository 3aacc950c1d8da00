"""Boards of synthetic runs, and a browser to look at them."""

import shutil
from contextlib import contextmanager

import pytest

import escbench
from escbench.report.declarations import Declarations, KnownDataset
from support.runs import ENVIRONMENT, make_dataset, make_run

OFFICIAL = make_dataset("sounds", fold_origin="official")
GPU = ENVIRONMENT.model_copy(update={"hardware": "Test GPU", "device": "cuda"})
AWKWARD = ["<script>alert(1)</script>", "=1+1", "a_b & 5%", '"><img src=x onerror=alert(1)>']


def paper(**fields):
    usual = {"method": "Tiny", "authors": "Doe", "year": 2024, "citation": "A paper"}
    return escbench.Reported(**usual | {"percent": {"sounds": 88.5}, "model": "tiny"} | fields)


def catalogue(*rows, models=()):
    known = KnownDataset("Sounds", OFFICIAL.fingerprint, "")
    return Declarations({"sounds": known}, models, {"Papers": rows} if rows else {})


def timed(run, **milliseconds):
    """The run with latencies on the given devices, `cpu` and `gpu`."""
    places = {"cpu": ENVIRONMENT, "gpu": GPU}
    latencies = [
        run.latencies[0].model_copy(update={"median_ms": ms, "environment": places[device]})
        for device, ms in milliseconds.items()
    ]
    return run.model_copy(update={"latencies": latencies})


def final_run():
    """A model that was trained on every clip."""
    run = make_run("whole", protocol="final", folds=[1])
    nothing = {"clips": [], "predicted": [], "confidence": [], "packed_probabilities": ""}
    fold = run.folds[0].model_copy(update=nothing | {"fold": 0, "accuracy": None})
    return run.model_copy(update={"folds": [fold]})


def write_results(folder, runs):
    folder.mkdir(exist_ok=True)
    for run in runs:
        (folder / f"{run.id}.json").write_text(run.model_dump_json())
    return folder


@contextmanager
def chromium():
    path = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
