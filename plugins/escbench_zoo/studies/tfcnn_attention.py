"""TFCNN's Tables 3 and 4. Every attention has the literal scale, like the model's own."""

import escbench
from escbench_zoo.citations import TFCNN

NONE, TEMPORAL, FREQUENCY = "No attention", "Temporal", "Frequency"
AVERAGE, WEIGHTED, CHANNEL = "T-F average", "T-F weighted", "T-F channel"


def row(label: str, attention: str, esc50: float, urbansound8k: float, *beats: str) -> escbench.Row:
    reported = {"esc50": esc50, "urbansound8k": urbansound8k}
    return escbench.Row(label, attention=attention, reported=reported, beats=beats)


@escbench.study("tfcnn-attention", title="TFCNN's attentions", citation=TFCNN)
def tfcnn_attention() -> escbench.Study:
    """Whether TFCNN's attentions help, and which way to combine them is best."""
    rivals = NONE, FREQUENCY, AVERAGE, CHANNEL
    rows = [
        row(NONE, "none", 79.30, 90.77),
        row(TEMPORAL, "temporal[scale=literal]", 81.90, 92.11, NONE),
        row(FREQUENCY, "frequency[scale=literal]", 82.90, 92.34, NONE, TEMPORAL),
        row(AVERAGE, "tf-average[scale=literal]", 83.80, 92.91, NONE),
        row(WEIGHTED, "tf-weighted[scale=literal]", 84.40, 93.08, *rivals),
        row(CHANNEL, "tf-channel[scale=literal]", 82.20, 92.68, NONE),
    ]
    return escbench.Study("tfcnn", rows, source="TFCNN's Table 3", drawn=[WEIGHTED])


@escbench.study("tfcnn-hpss", title="TFCNN's use of HPSS", citation=TFCNN)
def tfcnn_hpss() -> escbench.Study:
    """Whether TFCNN's attentions are better computed from HPSS or from the plain log-mel."""
    plain_t, plain_f = "Temporal, log-mel", "Frequency, log-mel"
    rows = [
        row(NONE, "none", 79.30, 90.77),
        row(plain_t, "temporal[source=logmel,scale=literal]", 81.10, 91.65, NONE),
        row("Temporal, HPSS", "temporal[scale=literal]", 81.90, 92.11, NONE, plain_t),
        row(plain_f, "frequency[source=logmel,scale=literal]", 82.40, 92.18, NONE),
        row("Frequency, HPSS", "frequency[scale=literal]", 82.90, 92.34, NONE, plain_f),
    ]
    return escbench.Study("tfcnn", rows, source="TFCNN's Table 4", drawn=["Frequency, HPSS"])
