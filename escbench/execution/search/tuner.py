"""Carry out searches: each fold's rounds of trials, and then the training of its winner."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import filelock

from escbench.digest import digest
from escbench.errors import UserError, describe
from escbench.execution.jobs import Job
from escbench.execution.planned import Planned
from escbench.execution.progress import running
from escbench.execution.runner import Failures, Runner, note_failed, noting
from escbench.execution.search.plan import SearchPlanner, Tuned
from escbench.execution.search.trial import Ticket, TrialJob, TrialRun
from escbench.files import write_atomically
from escbench.results.layout import RunFiles
from escbench.results.tuning import Options, Trial, Tuning
from escbench.terminal import say

_FEATURES_KEPT = 8


@dataclass(eq=False)
class FoldSearch:
    run: Tuned
    fold: int
    trials: list[Trial] = field(default_factory=list)  # of the rounds that are over

    @property
    def title(self) -> str:
        return self.run.fold_title(self.fold)

    def ticket(self, number: int, options: Options, bars: list[float]) -> Ticket:
        """A trial's files are named by all that decides it, so a stale one is never taken."""
        name = digest([self.run.id, self.fold, number, options, bars])
        files = RunFiles(self.run.files.scratch(self.fold), name)
        return Ticket(files, self.fold, number, options, bars)

    def conclusion(self) -> Tuning | None:
        with suppress(FileNotFoundError, ValueError):
            return Tuning.model_validate_json(self._file.read_bytes())
        return None

    def conclude(self, tuning: Tuning) -> None:
        write_atomically(self._file, tuning.model_dump_json())

    @property
    def _file(self) -> Path:
        return self.run.files.scratch(self.fold) / "tuning.json"


class Tuner(Runner):
    planner_type = SearchPlanner

    def _jobs(self, planned: Sequence[Planned], failures: Failures) -> list[Job]:
        """The jobs that train the winners, once the searches have found them."""
        if not find_spec("optuna"):
            raise UserError('Tuning needs an extra. In the checkout: pip install ".[tune]"')
        searches = {
            (run.id, fold): FoldSearch(run, fold)
            for run in planned
            for fold in run.pending
            if isinstance(run, Tuned)
        }
        cached_before = set(self.folders.cache.rglob("*.f32"))
        with ExitStack() as locks:
            for _, search in sorted(searches.items()):  # in one order, or two commands could jam
                locks.enter_context(filelock.FileLock(search.run.files.lock(search.fold)))
                search.run.record_response()
            pending = [s for s in searches.values() if not s.run.finished_fold(s.fold)]
            while going := [s for s in pending if not (s.conclusion() or s.run.id in failures)]:
                self._round(going, failures)
                self._forget_features(cached_before)
        jobs = []
        for search in pending:
            if tuning := search.conclusion():
                with noting(failures, search.title, search.run.id):
                    design = self.planner.design(search.run.space.request_with(tuning.chosen))
                    jobs.append(self.job(search.run.winner(design, tuning), search.fold))
        return jobs

    def _round(self, searches: Sequence[FoldSearch], failures: Failures) -> None:
        """Run the next trials of all these folds, side by side."""
        from escbench.execution.search import rounds  # which imports Optuna

        tickets: dict[FoldSearch, list[Ticket]] = {}
        jobs: list[TrialJob] = []
        for search in searches:
            with noting(failures, search.title, search.run.id):
                drawn = rounds.next_round(search.run.space, search.trials, search.run.seed)
                bars = rounds.pruning_bars(search.trials)
                numbered = enumerate(drawn, start=len(search.trials) + 1)
                tickets[search] = [search.ticket(*each, bars) for each in numbered]
                jobs += filter(None, [self._trial_job(search.run, t) for t in tickets[search]])
        self._run_trials(jobs, failures)
        for search, own in tickets.items():
            if search.run.id in failures:
                continue
            search.trials += filter(None, (ticket.outcome() for ticket in own))
            say(f"{search.title}: {_standing(search)}")
            if len(search.trials) == search.run.space.trials:
                with noting(failures, search.title, search.run.id):
                    search.conclude(rounds.conclude(search.run.space, search.trials))

    def _forget_features(self, cached_before: set[Path]) -> None:
        """Delete all but a few new cache entries: a range in a front end adds one a trial."""
        used = dict.fromkeys(entry for views in self._views.values() for entry in views.values())
        new = [entry for entry in used if entry.file("f32") not in cached_before]
        surplus = set(new[_FEATURES_KEPT:])
        for entry in surplus:
            with suppress(OSError):  # on Windows, while a worker has it open
                entry.file("f32").unlink()
                entry.file("json").unlink()
        self._views = {k: v for k, v in self._views.items() if surplus.isdisjoint(v.values())}

    def _trial_job(self, run: Tuned, ticket: Ticket) -> TrialJob | None:
        """The trial's job. None if the trial is over, or fails here because it cannot be built."""
        if ticket.outcome():
            return None
        try:
            design = self.planner.design(run.space.request_with(ticket.options))
            trial = TrialRun(**run.built_as(design), ticket=ticket)
            return TrialJob(trial, ticket.fold, self.threads(trial), self.views(trial))
        except OSError:
            raise
        except Exception as error:
            ticket.end(state="failed", error=describe(error))
            return None

    def _run_trials(self, jobs: Sequence[TrialJob], failures: Failures) -> None:
        """A trial that exhausts or crashes its worker loses. Other trouble stops its run."""
        if not jobs:
            return
        with running(jobs, self.executor, "Training", "trials") as outcomes:
            for job, failure in outcomes:
                if job.is_done:
                    continue
                if failure and failure.crowded:
                    job.run.ticket.end(state="failed", error=failure.message)
                else:
                    note_failed(job, failure, failures)


def _standing(search: FoldSearch) -> str:
    states = Counter(trial.state for trial in search.trials)
    scores = [trial.accuracy for trial in search.trials if trial.accuracy is not None]
    words = [f"{len(search.trials)} of {search.run.space.trials} trials"]
    words += [f"{states[state]} {state}" for state in ("pruned", "failed") if states[state]]
    if scores:
        words.append(f"best {max(scores):.2%} on validation clips")
    return ", ".join(words)
