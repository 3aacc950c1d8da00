"""Metadata in the shape of ESC-50's and UrbanSound8K's, with fewer clips and made-up sources."""

from escbench.digest import digest

_ESC10 = {0: "dog", 1: "rooster", 10: "rain", 11: "sea_waves", 12: "crackling_fire"}
_ESC10 |= {20: "crying_baby", 21: "sneezing", 38: "clock_tick", 40: "helicopter", 41: "chainsaw"}

ESC_ROWS = [
    {
        "filename": f"{fold}-{fold}{target:02}-A-{target}.wav",
        "fold": fold,
        "target": target,
        "category": _ESC10.get(target, f"sound_{'abcde'[target // 10]}{'jihgfedcba'[target % 10]}"),
        "esc10": target in _ESC10,
        "src_file": int(f"{fold}{target:02}"),
        "take": "A",
    }
    for target in range(50)
    for fold in range(1, 6)
]
URBAN_ROWS = [
    {
        "slice_file_name": f"{fold}0{number}-{number}-0-{piece}.wav",
        "fsID": int(f"{fold}0{number}"),
        "start": 58.5 + 2 * piece,
        "end": 62.5 + 2 * piece,
        "salience": 1,
        "fold": fold,
        "classID": number,
        "class": f"sound_{'jihgfedcba'[number]}",
    }
    for fold in range(1, 11)
    for number in range(10)
    for piece in range(2)
]
URBAN_ROWS.sort(key=lambda row: row["slice_file_name"])


def _fingerprint(rows, clip, label, group):
    """Worked out apart from the loaders. The classes first occur in their official order."""
    classes = list(dict.fromkeys(row[label] for row in rows))
    clips = sorted(
        (clip(row), classes.index(row[label]), row["fold"], str(row[group])) for row in rows
    )
    return digest([classes, *zip(*clips, strict=True)])


def _of_esc(rows):
    return _fingerprint(
        rows, lambda row: row["filename"].rpartition("-")[0], "category", "src_file"
    )


FINGERPRINTS = {
    "esc50": _of_esc(ESC_ROWS),
    "esc10": _of_esc([row for row in ESC_ROWS if row["esc10"]]),
    "urbansound8k": _fingerprint(
        URBAN_ROWS, lambda row: row["slice_file_name"][:-4], "class", "fsID"
    ),
}
