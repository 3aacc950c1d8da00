"""Write the table by which ESC's original audio is recognised.

python -m support.esc_measurements ESC50_FOLDER ESC10_FOLDER

Levels may come from a 16 kHz copy of ESC-50. Projections need the original, here ESC-10's.
"""

import sys

from escbench import load_dataset
from escbench_zoo.datasets._esc_editions import RATE, TABLE, levels, projection


def measured(corpus, measure):
    clips = corpus.record.clips
    return dict(zip(clips, map(measure, corpus.waveforms(range(len(clips)), RATE)), strict=True))


def write(every, original):
    projections = measured(original, lambda waveform: round(projection(waveform)))
    rows = [
        [clip, *(round(10 * level) for level in found), projections.get(clip, "")]
        for clip, found in measured(every, levels).items()
    ]
    TABLE.write_text("".join(",".join(map(str, row)) + "\n" for row in rows), newline="\n")


if __name__ == "__main__":
    write(*map(load_dataset, sys.argv[1:]))
