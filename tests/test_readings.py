"""The other readings of the two papers, in leaderboard/readings.py, are sound plugins."""

import pytest

from escbench.authoring.contract import check_contract
from escbench.folders import Folders
from escbench.registry.discovery import Registry
from support import ROOT

REGISTRY = Registry([ROOT / "leaderboard" / "readings.py"])


@pytest.mark.parametrize(
    ("kind", "reading"),
    [
        ("attention", "tf-reading[norm=true,keras=true,levels=segment]"),
        ("attention", "rescaled[levels=range]"),
        ("attention", "fusion-reading[summed=true,gated=true,keras=true]"),
        ("model", "tfcnn-keras"),
        ("model", "sffm-keras"),
    ],
)
def test_it_meets_the_contract(kind, reading):
    findings = check_contract(REGISTRY.choose(kind, reading), REGISTRY, Folders.resolve(), 10)
    assert findings
    assert [each.problem for each in findings if each.problem] == []
