import json

import numpy as np

from support import cli
from support.datasets import class_folders, manifest, noise, write_clip


def test_get_prints_the_folder(tmp_path):
    assert cli("data", "get", class_folders(tmp_path)).stdout == f"{tmp_path}\n"


def test_check_counts_a_sound_dataset(tmp_path):
    output = cli("data", "check", class_folders(tmp_path, ("[bold]cat", "dog"))).stdout
    assert "[bold]cat 1 1 1 1 1 5" in " ".join(output.split())
    assert "10 x WAV PCM_16, 8 kHz, mono" in output
    assert "ready to run" in output


def test_check_reports_everything_at_once(tmp_path):
    for name in ("copy1.wav", "copy2.wav"):
        write_clip(tmp_path / name, noise("copy"))
    write_clip(tmp_path / "phase.wav", np.stack([noise(0), -noise(0)], 1))
    write_clip(tmp_path / "quiet.wav", np.zeros(8000))
    cut = write_clip(tmp_path / "cut.wav")
    cut.write_bytes(cut.read_bytes()[:400])
    rows = ["a.wav,cat,1,r1", "b.wav,cat,2,r1", "c.wav,cat,1,r2", "d.wav,dog,2,r2"]
    rows += [f"{name}.wav,dog,1," for name in ("copy1", "copy2", "phase", "quiet", "cut", "gone")]
    file = manifest(tmp_path, rows)
    (tmp_path / "gone.wav").unlink()

    report = json.loads(cli("data", "check", file, "--json", status=1).stdout)
    assert report["counts"] == {"cat": {"1": 2, "2": 1}, "dog": {"1": 6, "2": 1}}
    assert [fault.split(".")[0] for fault in report["bad_files"].values()] == [
        "is truncated",
        "is missing",
    ]
    assert report["leaks"] == ["recording r1: a.wav (cat, fold 1), b.wav (cat, fold 2)"]
    assert report["spanning"] == ["recording r2: c.wav (cat, fold 1), d.wav (dog, fold 2)"]
    assert report["duplicates"] == [
        "identical audio: copy1.wav (dog, fold 1), copy2.wav (dog, fold 1)"
    ]
    assert [note.split()[-1] for note in report["notes"][1:]] == ["quiet.wav.", "phase.wav."]
    assert report["seconds"]["longest"] == 1
    assert "Bad files: 2. Leaks: 1." in cli("data", "check", file, status=1).stderr


def test_what_a_dataset_plugin_prints_stays_out_of_the_results(tmp_path):
    class_folders(tmp_path / "pets")
    plugin = tmp_path / "chatty.py"
    plugin.write_text(
        """
import escbench

@escbench.dataset("chatty")
def chatty(root):
    print("Listing the clips")
    files = sorted(root.glob("pets/*/*.wav"))
    return escbench.Dataset([escbench.Clip(f.name, f, f.parent.name) for f in files])
"""
    )
    flags = "chatty", "--plugin", plugin, "--data", tmp_path
    assert cli("data", "get", *flags).stdout == f"{tmp_path / 'pets'}\n"
    assert json.loads(cli("data", "check", *flags, "--json").stdout)["clips"] == 10
