from escbench.results.answers import ClassCounts, Floats
from escbench.results.metrics import Metric


class BalancedAccuracy(Metric):
    title = "balanced accuracy"
    summary = "The mean recall of the classes that have test clips, over all folds' clips together."

    def score(self, counts: ClassCounts) -> Floats:
        return counts.mean_over_tested(counts.recall)
