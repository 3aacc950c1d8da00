"""What tells one entry from another, in words."""

from typing import NamedTuple

from escbench.results.entries import Entry

NONE = "none"


class Setting(NamedTuple):
    value: str
    detail: str = ""  # said only where two entries have the same value


def described_settings(entry: Entry) -> dict[str, Setting]:
    settings, dataset = entry.settings, entry.dataset
    parts = {name: Setting(part.label, str(part.code)) for name, part in settings.parts.items()}
    if settings.built:
        # What edited code built may differ though the code does not, as when it reads a file.
        edited = next((name for name, part in settings.parts.items() if part.code.edits), "model")
        details = filter(None, [parts[edited].detail, f"built as {settings.built[:8]}"])
        parts[edited] = Setting(parts[edited].value, ", ".join(details))
    began = min(run.finished for run in entry.runs)
    changed = settings.behaviour or entry.twin
    return parts | {
        "epochs": Setting(str(settings.epochs or NONE)),
        "protocol": Setting(settings.protocol),
        "precision": Setting(settings.precision),
        "pretraining": Setting(entry.about.pretraining or NONE),
        "first weights": Setting(settings.init.weights[:8] if settings.init else NONE),
        "trials": Setting(str(settings.trials or NONE)),
        "edition": Setting(dataset.edition or f"audio {dataset.audio[:6]}"),
        "escbench code": Setting(str(settings.core) or NONE),
        "behaviour": Setting(
            f"changed by {began:%Y-%m-%d %H:%M}" if changed else "as first run",
            settings.behaviour[:8],
        ),
    }


def differing_settings(a: Entry, b: Entry) -> dict[str, tuple[str, str]]:
    """Each setting that differs, with a's value and b's."""
    ours, theirs, found = described_settings(a), described_settings(b), {}
    for name in ours | theirs:
        first, second = (each.get(name, Setting(NONE)) for each in (ours, theirs))
        if first.value != second.value:
            found[name] = first.value, second.value
        elif first != second:
            found[name] = f"{first.value} ({first.detail})", f"{second.value} ({second.detail})"
    return found


def distinctions(entries: list[Entry]) -> list[str]:
    """For each of some entries that have one title and recipe, what sets it apart."""
    described = [described_settings(entry) for entry in entries]
    words: list[list[str]] = [[] for _ in entries]
    for name in dict.fromkeys(name for each in described for name in each):
        values = [each.get(name, Setting(NONE)) for each in described]
        same_value = len({each.value for each in values}) == 1
        if len(set(values)) > 1:
            for said, setting in zip(words, values, strict=True):
                text = setting.detail if same_value else setting.value
                said.append(text if name == "precision" else f"{name} {text}")
    texts = [", ".join(said) for said in words]
    if len(set(texts)) == len(texts):
        return texts
    return [f"{text} {entry.id[:6]}".strip() for text, entry in zip(texts, entries, strict=True)]
