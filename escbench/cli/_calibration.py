"""How far a run's probabilities can be trusted, as `show` prints it."""

from escbench.cli._columns import aligned
from escbench.report.wording import percent
from escbench.results.calibration import Calibration


def lines(calibration: Calibration) -> list[str]:
    raw, calibrated = calibration.raw, calibration.calibrated
    error = f"calibration error {percent(raw.error)} raw"
    if calibrated:
        error += f", {percent(calibrated.error)} with a temperature from the other folds"
    header = ["min probability", "coverage", "accuracy"]
    header += ["calibrated: coverage", "accuracy"] if calibrated else []
    rows = [header]
    for level in zip(*(each.thresholds for each in (raw, calibrated) if each), strict=True):
        shares = (share for kept in level for share in (kept.coverage, kept.accuracy))
        rows.append([f"{level[0].min_probability:.2f}", *map(percent, shares)])
    return [error, *aligned(rows, left=0)]
