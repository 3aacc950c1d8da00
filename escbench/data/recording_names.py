"""Find the source recordings that file names show, as `rec07` in `rec07_003.wav`.

A name is read word by word, and its recording is its shortest beginning that is not too broad to be
one. `dog` in `dog_001.wav` is too broad, so that clip stands alone.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from escbench.data.dataset import Clip
from escbench.data.naming import tidy
from escbench.data.sides import fold_number, side_word

_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=\d)(?=(?:part|seg|segment|chunk|clip|cut|take)\d)")
_GENERIC = {"audio", "clip", "file", "img", "new", "rec", "recording", "sample", "sound", "track"}
_LARGE_SHARE = 1 / 12  # of the dataset: one of ten folds is more, and a recording seldom is

Words = tuple[str, ...]


def named_recordings(clips: Sequence[Clip]) -> list[str]:
    """For each clip, the recording that its name shows, or nothing."""
    names = [_words(clip) for clip in clips]
    sizes = Counter(clip.label for clip in clips)
    found = [""] * len(clips)
    pending = list(range(len(clips))) if any(len(name) > 1 for name in names) else []
    depth = 1
    while pending:
        beginnings = defaultdict(list)
        for index in pending:
            beginnings[names[index][:depth]].append(index)
        labels = {
            words: Counter(clips[i].label for i in each) for words, each in beginnings.items()
        }
        undivided = sum(n == sizes[label] for each in labels.values() for label, n in each.items())
        pending = []
        for words, members in beginnings.items():
            longer = [index for index in members if len(names[index]) > depth]
            if not longer:  # `1.wav` in two folders is not one recording
                continue
            is_class_word = _is_class_word(words[-1], labels[words], sizes, undivided)
            if is_class_word or _is_condition(
                [names[i] for i in members], depth, labels[words], clips
            ):
                pending += longer
            else:
                for index in members:
                    found[index] = " ".join(words)
        depth += 1
    return found


def _words(clip: Clip) -> Words:
    name, folder = clip.path.stem, clip.path.parts[-2]
    if name.isdecimal() and folder != clip.label and re.search(r"\d", folder):
        name = f"{folder} {name}"  # rec07/003.wav
    return tuple(filter(None, _BETWEEN_WORDS.split(tidy(name).casefold())))


def _is_class_word(word: str, labels: Counter[str], sizes: Counter[str], undivided: int) -> bool:
    """Whether a word stands for a class, a split or any file at all, and not for a recording.

    `undivided` counts the classes whose names all begin alike, up to and with this word's place.
    """
    if word in _GENERIC or side_word(word) or fold_number(word) is not None:
        return True
    fills_a_class = any(2 * count >= sizes[label] for label, count in labels.items())
    if re.search(r"\d", word):  # a rare class may well have one recording, but not most classes
        return fills_a_class and 2 * undivided > len(sizes)
    return fills_a_class or all(word in _BETWEEN_WORDS.split(each.casefold()) for each in labels)


def _is_condition(
    names: list[Words], depth: int, labels: Counter[str], clips: Sequence[Clip]
) -> bool:
    """Whether a word is a fold, a year or the like, and the recording follows: `1-100032-A`."""
    if len(labels) < 2 or len(names) < _LARGE_SHARE * len(clips):
        return False
    following = Counter(name[depth] for name in names if len(name) > depth + 1)
    return 1 < len(following) < following.total()
