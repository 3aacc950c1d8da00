"""However a result file is spoilt, reading it gives a run or a `UserError`."""

import json
import os
import random
import time

import pytest

import escbench
from escbench.results.summary import summary
from escbench.results.verification import verified_run
from support import ROOT
from support.runs import make_dataset, make_run

SECONDS = float(os.environ.get("ESCBENCH_FUZZ_SECONDS", 0))  # to go on for longer
ODD = [None, True, -1, 0, 0.5, 10**30, 1e308, "", "x", "\ud800", "/a/b", [], {}, [[]], {"a": [1]}]


def places(value):
    """Each container and key within a JSON value. A long list gives only its first items."""
    keys = list(value) if isinstance(value, dict) else range(min(2, len(value)))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def spoilt(text, chance):
    if chance.random() < 0.2:
        at = chance.randrange(len(text))
        return text[:at] + bytes([chance.randrange(256)]) + text[at + chance.randrange(2) :]
    content = json.loads(text)
    every = list(places(content))
    holder, key = chance.choice(every)
    if chance.random() < 0.2:
        del holder[key]
    else:
        other, name = chance.choice(every)
        holder[key] = json.loads(json.dumps(chance.choice([*ODD, other[name]])))
    return json.dumps(content).encode()


@pytest.mark.parametrize("format", [1, 2])
def test_a_spoilt_result_file_gives_only_a_user_error(format, tmp_path):
    text = make_run(dataset=make_dataset(clips=20), epochs=2).model_dump_json().encode()
    known = {}
    if format == 1:
        text = next(ROOT.glob("leaderboard/results/esc10-mfcc-knn-seed0-*")).read_bytes()
        known = {"esc10": "e94bc8a55afb7ab6"}
    chance, file, accepted = random.Random(0), tmp_path / "run.json", []
    deadline = time.process_time() + SECONDS
    while len(accepted) < 300 or time.process_time() < deadline:
        file.write_bytes(spoilt(text, chance))
        try:
            run = verified_run(file, known)
        except escbench.UserError:
            accepted.append(False)
        else:
            accepted.append(bool(json.dumps(summary(run)) and run.model_dump_json()))
    print(f"{len(accepted):,} files, of which {sum(accepted):,} were harmlessly changed")
    assert 0 < sum(accepted) < len(accepted) / 2
