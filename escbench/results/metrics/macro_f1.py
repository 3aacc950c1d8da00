from escbench.results.answers import ClassCounts, Floats
from escbench.results.metrics import Metric


class MacroF1(Metric):
    title = "macro-F1"
    summary = "The mean F1 of the classes that have test clips, over all folds' clips together."

    def score(self, counts: ClassCounts) -> Floats:
        return counts.mean_over_tested(counts.f1)
