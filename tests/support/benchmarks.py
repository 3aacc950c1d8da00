"""What the benchmarks share: their sizes, and how they report."""

import json
import os
import subprocess
import sys
import time

from support import ROOT

FIRST_RELEASE = "b705f14"


def setting(name, default):
    """The variable ESCBENCH_BENCH_<name>, as a value of the default's type."""
    return type(default)(os.environ.get(f"ESCBENCH_BENCH_{name}", default))


def timed_command(*words, **options):
    """The wall seconds of an `escbench` command in a new process, and its standard output."""
    command, start = [sys.executable, "-m", "escbench", *map(str, words)], time.perf_counter()
    output = subprocess.check_output(command, **options)
    return time.perf_counter() - start, output


def checkout_of(commit, folder):
    """An earlier commit's code, as the options that make a subprocess run it."""
    archive = subprocess.check_output(["git", "archive", commit, "escbench", "plugins"], cwd=ROOT)
    folder.mkdir()
    subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
    return {"cwd": folder, "env": os.environ | {"PYTHONPATH": import_path(folder)}}


def import_path(checkout):
    return os.pathsep.join(map(str, [checkout, checkout / "plugins"]))


def copies_of_published(models, folder):
    """A result file for each model as its paper has it, on ESC-10 and without its latencies."""
    copies = []
    for model in models:
        files = sorted((ROOT / "leaderboard" / "results").glob(f"esc10-{model}-seed0-*"))
        runs = (json.loads(file.read_bytes()) for file in files)
        run = next(each for each in runs if each["about"]["title"] == model)
        copies.append(folder / f"{model}.json")
        copies[-1].write_text(json.dumps(run | {"latencies": []}))
    return copies


def report(benchmark, capsys, title, rows):
    """Print a table, given as {row: {column: value}}, and keep it in --benchmark-json."""
    benchmark.extra_info.update(title=title, rows=rows)
    columns = list(next(iter(rows.values())))
    lines = [["", *columns]]
    lines += [[name, *(f"{row[each]:.2f}" for each in columns)] for name, row in rows.items()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    with capsys.disabled():
        print(f"\n\n{title}")
        for name, *cells in lines:
            print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
