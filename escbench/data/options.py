"""The options after a path, as in `--dataset "meta.csv[label=scene,audio=../audio]"`."""

import os
import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from escbench.errors import UserError
from escbench.registry.choice import suggestion
from escbench.registry.names import spell

COLUMNS = ("path", "label", "fold", "split", "group", "start", "end")
FILES = ("audio", "validation", "test")  # relative to the manifest's folder
SWITCHES = {"leaks": "allow", "names": "ignore"}
OF_MANIFESTS = (*COLUMNS, *FILES, *SWITCHES)
OF_FOLDERS = ("label", *SWITCHES)


@dataclass(frozen=True)
class DatasetOptions:
    typed: str = ""  # what the user wrote before the brackets
    values: Mapping[str, str] = field(default_factory=dict)

    def check(self, known: Collection[str]) -> None:
        for key, value in self.values.items():
            if key not in known:
                raise UserError(
                    f"{self.typed} has no option {key!r}.{suggestion(key, known)} "
                    f"Its options: {', '.join(known)}."
                )
            if value != SWITCHES.get(key, value):
                raise UserError(f"Write {key}={SWITCHES[key]}, or leave {key} out.")
            if not value or not value.replace("\t", " ").isprintable():
                raise UserError(f"The option {key} of {self.typed} is empty or not plain text.")

    def adding(self, **more: str) -> str:
        """The flag to type for these options and some more, for the cure in a message."""
        text = spell(self.typed, {**self.values, **more})
        quoted = shlex.quote(text) if re.search(r'["$`!]', text) else f'"{text}"'
        return f"--dataset {quoted}"

    def file(self, key: str, folder: Path) -> Path:
        written = os.path.expanduser(self.values[key].replace("\\", "/"))  # noqa: PTH111
        return Path(os.path.normpath(folder / written))

    def publishable(self, folder: Path) -> dict[str, str]:
        """The options as someone else would type them beside their own copy of `folder`."""
        files = {key: self._published(key, folder) for key in FILES if key in self.values}
        return {**self.values, **files}

    def _published(self, key: str, folder: Path) -> str:
        """A file option's path, relative to the dataset and without private folders' names."""
        target = self.file(key, folder)
        if target.is_relative_to(folder):
            return target.relative_to(folder).as_posix()
        if key != "audio" or target.anchor != folder.anchor:
            return target.name
        route = PurePath(os.path.relpath(target, folder))
        climbs = route.parts.count("..")
        typed_nearby = climbs == 1 and self.values[key].startswith("..")
        return route.as_posix() if typed_nearby or len(route.parts) <= climbs + 1 else target.name
