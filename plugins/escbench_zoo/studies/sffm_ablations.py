"""SFFM's Tables 1 and 2."""

from dataclasses import replace

import escbench
from escbench_zoo.citations import SFFM

DATASETS = "urbansound8k", "esc10", "esc50"  # in the tables' order
TABLE_3 = "97.30% on UrbanSound8K, 96.11% on ESC-10 and 95.90% on ESC-50"


def row(label: str, attention: str, *percent: float) -> escbench.Row:
    reported = dict(zip(DATASETS, percent, strict=True))
    return escbench.Row(label, attention=attention, reported=reported)


def against(label: str, rivals: list[escbench.Row], table: int) -> escbench.Study:
    """The whole model, which is said to beat each of its rivals."""
    whole = row(label, "selective-fusion", 96.7, 82.0, 80.0)
    rows = [*rivals, replace(whole, beats=[each.label for each in rivals])]
    source = f"SFFM's Table {table} (its Table 3 gives the whole model {TABLE_3})"
    return escbench.Study("sffm", rows, source=source, baseline=label, drawn=[label])


@escbench.study("sffm-branches", title="SFFM's branches", citation=SFFM)
def sffm_branches() -> escbench.Study:
    """Whether SFFM needs all three of its branches."""
    rivals = [
        row("Time", "selective-fusion[branches=time]", 95.1, 70.0, 74.0),
        row("Frequency", "selective-fusion[branches=frequency]", 95.3, 72.5, 74.5),
        row("Log-mel", "selective-fusion[branches=logmel]", 94.5, 77.5, 75.0),
        row("Time + frequency", "selective-fusion[branches=time+frequency]", 95.1, 72.5, 69.5),
        row("Log-mel + frequency", "selective-fusion[branches=logmel+frequency]", 95.3, 75.0, 68.0),
        row("Log-mel + time", "selective-fusion[branches=logmel+time]", 95.3, 72.5, 70.0),
    ]
    return against("All three", rivals, table=1)


@escbench.study("sffm-fusion", title="SFFM's fusion", citation=SFFM)
def sffm_fusion() -> escbench.Study:
    """Whether selective fusion beats four simpler ways to join SFFM's three maps."""
    rivals = [
        row("Average stack", "average-stack", 94.9, 75.0, 75.0),
        row("Weighted stack", "weighted-stack", 94.8, 77.5, 75.0),
        row("Horizontal splice", "horizontal-splice", 94.7, 75.0, 64.0),
        row("Vertical splice", "vertical-splice", 96.3, 72.5, 80.0),
    ]
    return against("Selective fusion", rivals, table=2)
