"""TFCNN's paper argues that attention suppresses background noise, but tests on clean clips."""

import escbench
from escbench_zoo.citations import TFCNN

PLAIN_TFCNN, PLAIN_SFFM = "TFCNN without attention", "SFFM without fusion"


@escbench.study("noise", title="Attention in noise", citation=TFCNN)
def noise(snr: tuple[float, ...] = (20.0, 10.0, 0.0)) -> escbench.Study:
    """Whether TFCNN's attention and SFFM's fusion help more in noise than on clean audio."""
    rows = [
        escbench.Row(PLAIN_TFCNN, attention="none"),
        escbench.Row("TFCNN", beats=[PLAIN_TFCNN]),
        escbench.Row(PLAIN_SFFM, model="sffm", attention="none"),
        escbench.Row("SFFM", model="sffm", beats=[PLAIN_SFFM]),
    ]
    conditions = [
        f"noise[snr={db:g},colour={colour}]" for colour in ("white", "pink") for db in snr
    ]
    return escbench.Study("tfcnn", rows, conditions=conditions)
