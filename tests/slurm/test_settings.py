import subprocess
import sys
from itertools import count
from types import SimpleNamespace

import pytest
import torch

import escbench
from escbench.execution.request import Resources
from escbench.execution.slurm import queue
from escbench.execution.slurm.allocation import Allocation
from escbench.execution.slurm.cluster import Cluster


def settings(slurm, **others):
    return Allocation.of(Resources(executor="slurm", slurm=slurm, **others))


@pytest.mark.parametrize(
    ("text", "minutes"), [("90", 90), (90, 90), ("1:30:00", 90), ("2-00:00:01", 2881)]
)
def test_time(text, minutes):
    assert settings({"--Time": text}).minutes == minutes


@pytest.mark.parametrize(
    ("slurm", "others", "cause"),
    [
        ({"time": "0"}, {}, "at least 5 minutes"),
        ({"time": "1:30"}, {}, "1:30:00"),
        ({"p": "gpu"}, {}, "long option"),
        ({"comment": "two\nlines"}, {}, "one line"),
        ({"ntasks_per_node": "2"}, {}, "Leave out --slurm ntasks-per-node"),
        ({"cpus-per-task": "2"}, {"threads": 4}, "at least 4"),
        ({}, {"device": "cuda:1"}, "Slurm picks the device"),
    ],
)
def test_bad_settings(slurm, others, cause):
    with pytest.raises(escbench.UserError, match=cause):
        settings(slurm, **others)


@pytest.mark.parametrize(
    ("device", "slurm", "chosen", "asked"),
    [
        ("auto", {}, "cpu", {}),
        ("auto", {"gres": "gpu:a100:1"}, "cuda", {"gres": "gpu:a100:1"}),
        ("cuda", {}, "cuda", {"gres": "gpu:1"}),
        ("cuda", {"gpus_per_node": "1"}, "cuda", {"gpus-per-node": "1"}),
    ],
)
def test_device(device, slurm, chosen, asked):
    found = settings(slurm, device=device)
    assert (found.device.type, found.others) == (chosen, asked)


def test_gpu_jobs_are_planned_without_a_gpu(monkeypatch, home):
    pytest.importorskip("submitit")
    monkeypatch.setattr("shutil.which", str)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    (run,) = escbench.plan("sffm", "demo", executor="slurm", device="cuda")
    assert "--precision bf16" in run.command
    assert Cluster(Resources("cuda", executor="slurm"), home).threads(5) == 1


def test_what_is_missing_is_named(monkeypatch):
    pytest.importorskip("submitit")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(escbench.UserError, match="no sbatch"):
        escbench.run("sffm", "demo", executor="slurm")
    monkeypatch.setitem(sys.modules, "submitit", None)
    with pytest.raises(escbench.UserError, match=r"pip install .*\[slurm\]"):
        escbench.run("sffm", "demo", executor="slurm")


def test_settings_are_not_silently_ignored():
    with pytest.raises(escbench.UserError, match="--executor slurm"):
        escbench.run("sffm", "demo", slurm={"partition": "gpu"})


@pytest.mark.parametrize(
    ("reason", "cancelled"), [("PartitionNodeLimit", False), ("PartitionTimeLimit", True)]
)
def test_only_a_job_that_can_never_start_is_cancelled(tmp_path, monkeypatch, reason, cancelled):
    programs = []

    def call(_, program, *arguments):
        programs.append(program)
        return subprocess.CompletedProcess(program, 0, f"7 PENDING {reason}\n")

    monkeypatch.setattr(queue.Queue, "_call", call)
    monkeypatch.setattr(queue, "time", SimpleNamespace(monotonic=count(100, 100).__next__))
    jobs = queue.Queue("mine")
    for _ in range(3):
        jobs.refresh(["7"])
    assert bool(jobs.failure("7", tmp_path / "log")) == cancelled
    assert ("scancel" in programs) == cancelled
