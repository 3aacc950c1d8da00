"""`escbench predict` on ESC-10's 400 files, beside release 0.1.0, with the same five models.

That release trains `escnet` for one epoch, unless ESCBENCH_BENCH_HOME holds such a run of its own.
"""

import compileall
import json
import os
import shutil
from statistics import median

from support import ROOT
from support.benchmarks import (
    FIRST_RELEASE,
    checkout_of,
    import_path,
    report,
    setting,
    timed_command,
)

HOME, PAIRS = setting("HOME", ""), setting("PAIRS", 3)


def command(checkout, home, *arguments):
    """Its seconds and its standard output, on every core."""
    folders = {"PYTHONPATH": import_path(checkout), "ESCBENCH_HOME": home}
    variables = {name: text for name, text in os.environ.items() if name != "OMP_NUM_THREADS"}
    return timed_command(*arguments, env=variables | folders, cwd=home)


def test_400_files(real_data, tmp_path, benchmark, capsys):
    checkouts = {"0.1.0": checkout_of(FIRST_RELEASE, tmp_path / "release")["cwd"], "now": ROOT}
    trained, folder = HOME or tmp_path / "trained", real_data / "ESC-10"
    if not HOME:
        trained.mkdir()
        flags = "--model", "escnet", "--dataset", "esc10", "--epochs", "1", "--data", real_data
        command(checkouts["0.1.0"], trained, "run", *flags)

    def predict(name, audio):
        flags = "--json", "--device", "cpu"
        return command(checkouts[name], tmp_path / name, "predict", "escnet", audio, *flags)

    # A first command on each side upgrades the index, and fills the caches that training fills.
    for name, checkout in checkouts.items():
        shutil.copytree(trained, tmp_path / name)
        for package in ("escbench", "plugins/escbench_zoo"):
            compileall.compile_dir(checkout / package, quiet=1)  # as an installation does
        predict(name, next(folder.rglob("*.ogg")))

    def measure():
        return [[predict(name, folder) for name in checkouts] for _ in range(PAIRS)]

    pairs, rows = benchmark.pedantic(measure), {}
    for number, ((before, _), (after, _)) in enumerate(pairs, 1):
        rows[f"pair {number}"] = {"0.1.0, s": before, "now, s": after, "share": after / before}
    rows["median"] = {key: median(row[key] for row in rows.values()) for key in rows["pair 1"]}
    report(benchmark, capsys, "predict on ESC-10", rows)
    assert [len(json.loads(output)) for _, output in pairs[0]] == [400, 400]
