from escbench.results.answers import Answers, ClassCounts, Floats
from escbench.results.metrics import Metric


class Accuracy(Metric):
    title = "accuracy"
    summary = (
        "The share of clips that get the right label: the mean over folds where those are "
        "official, and over all scored clips otherwise."
    )
    averages_folds = True

    def score(self, counts: ClassCounts) -> Floats:
        share: Floats = counts.right.sum(axis=-1) / counts.labelled.sum(axis=-1)
        return share

    def of(self, answers: Answers) -> float:
        return answers.accuracy  # the same figure as in the result file, to its last bit
