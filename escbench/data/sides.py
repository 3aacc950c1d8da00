"""The words by which datasets name the sides of a fixed split, and their folds."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from escbench.data.naming import some
from escbench.errors import UserError
from escbench.results.dataset_record import Side
from escbench.results.portable import normalised

_FILLER = r"(?:set|data|dataset|audio|clips?|files?|wavs?|sounds?|samples?|split)?"
_WORD = re.compile(
    rf"""{_FILLER} (?: (?P<train>train(?:ing)?) | (?P<test>test(?:ing)?|holdout|heldout)
    | (?P<validation>val(?:id(?:ation|ate)?)?)
    | (?P<dev>dev(?:el(?:opment)?)?) | (?P<eval>eval(?:uation|uate)?) ) {_FILLER} \d*""",
    re.VERBOSE,
)
_FOLD = re.compile(r"(?:fold|split)(\d{1,9})")


@lru_cache(maxsize=4096)
def side_word(text: str) -> str:
    """What `Train_clips` and its like mean: train, validation, test, dev, eval, or nothing."""
    match = _WORD.fullmatch(normalised(text))
    return match.lastgroup or "" if match else ""


def fold_number(folder: str) -> int | None:
    """The number of a folder named like `fold3`."""
    return int(match[1]) if (match := _FOLD.fullmatch(normalised(folder))) else None


def read_sides(names: Collection[str], dataset: str) -> dict[str, Side]:
    """The side that each name stands for. `dev` and `eval` depend on the names beside them."""
    words = {name: side_word(name) for name in names}
    if unknown := sorted(repr(name) for name, word in words.items() if not word):
        raise UserError(f"{dataset} has the split {some(unknown)}. Use train, validation or test.")
    present = set(words.values())
    meanings: dict[str, Side] = {
        "train": "train",
        "dev": "validation" if "train" in present else "train",
        "validation": "validation",
        "eval": "validation" if "test" in present else "test",
        "test": "test",
    }
    sides = {name: meanings[word] for name, word in words.items()}
    if "train" not in sides.values():
        raise UserError(f"{dataset} has no clips to train on. Put some in the split train.")
    if "test" not in sides.values():  # what was held out is what there is to score
        return {name: "train" if side == "train" else "test" for name, side in sides.items()}
    return sides


def split_level(folders: Collection[Sequence[str]]) -> int | None:
    """The depth at which all of these paths pass through the sides of a split, if there is one."""
    for level, names in enumerate(zip(*folders, strict=False)):
        words = set(map(side_word, set(names)))
        if len(words) > 1 and all(words):
            return level
    return None
