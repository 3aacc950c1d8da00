"""`make versions`: vouch for the code as it is now, if the golden trainings still agree.

Arguments such as `model:tfcnn` or `core` raise those versions, for a change that is meant to alter
results. Only the golden trainings that use a raised or a new version are recorded again.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import escbench_zoo
from escbench.registry import core
from escbench.registry.discovery import Registry
from escbench.registry.versions import CORE, TABLE, release_in
from support import goldens

KINDS = ("model", "attention", "feature", "recipe")
RELEASES = release_in(core.PACKAGE), release_in(Path(escbench_zoo.__file__).parent)


def tables(raised=()):
    """What each table should hold now, by its file."""
    built_ins = {
        each.full_name: source.units
        for each, source in Registry().sources.items()
        if each.kind in KINDS and each.module.startswith("escbench_zoo.")
    }
    return {
        release.folder / TABLE: {
            "versions": {
                title: release.versions.get(title, 1) + (title in raised) for title in sorted(own)
            },
            "digests": dict(
                sorted(
                    (release.name_of(unit.file, unit.constant), unit.digest)
                    for units in own.values()
                    for unit in units
                )
            ),
        }
        for release, own in zip(RELEASES, [{CORE: core.core_units()}, built_ins], strict=True)
    }


def titles_in(run):
    """The core and the plugins that a run used, as the tables name them."""
    kinds = {role: role if role in KINDS else "feature" for role in run.settings.parts}
    return {CORE, *(f"{kinds[role]} {part.name}" for role, part in run.settings.parts.items())}


def train_goldens(raised):
    """The outcomes to record, the trainings that disagree, and all that any training used."""
    recorded, outcomes, disagreeing, used = goldens.recorded(), {}, [], set()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ESCBENCH_CACHE"] = scratch
        clips = goldens.write_clips(Path(scratch)).parent
        for name, arguments in goldens.trainings().items():
            run = goldens.train(arguments, clips)
            found, used = goldens.outcome(run), used | titles_in(run)
            outcomes[name] = found if titles_in(run) & raised else recorded.get(name, found)
            if differing := goldens.differences(found, outcomes[name]):
                disagreeing.append(f"{name}: {', '.join(differing)}")
    return outcomes, disagreeing, used


def main(arguments):
    raised = {each.replace(":", " ") for each in arguments}
    new = tables(raised)
    titles = {title for table in new.values() for title in table["versions"]}
    if unknown := raised - titles:
        return f"Nothing is named {', '.join(unknown)}. Write KIND:NAME, or {CORE}."
    outcomes, disagreeing, used = train_goldens(raised)
    if disagreeing:
        listing = "".join(f"\n  {each}" for each in disagreeing)
        return f"These golden trainings changed. If that is meant, raise a version.{listing}"
    if untried := titles - used:
        return f"No golden training uses {', '.join(sorted(untried))}. Add one to goldens.py."
    goldens.record(outcomes)
    for file, table in new.items():
        file.write_text(json.dumps(table, indent=1) + "\n", encoding="utf-8")
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
