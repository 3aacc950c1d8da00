"""The baselines that came with ESC: statistics of MFCCs and three classifiers (Piczak, 2015)."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor

import escbench

PAPER = "Piczak, ESC: Dataset for Environmental Sound Classification, ACM Multimedia, 2015"
Builder = Callable[..., escbench.Classifier]


def statistics(views: Mapping[str, Tensor]) -> Tensor:
    """Each row's mean and deviation over time, unscaled: 26 numbers."""
    deviation, mean = torch.std_mean(views["main"].flatten(1, 2), dim=2, correction=0)
    return torch.cat([mean, deviation], dim=1)


def _model(name: str, *, title: str) -> Callable[[Builder], Builder]:
    return escbench.model(
        name,
        title=title,
        features="mfcc-zcr",
        recipe=None,
        citation=PAPER,
        choices="The window and the classifier's settings follow others' adaptations of the "
        "author's notebook. Ours: librosa's range of 80 dB, and silence to fill a short clip.",
    )


@_model("mfcc-knn", title="MFCC k-NN")
def mfcc_knn(neighbours: int = 8) -> escbench.Classifier:
    """Nearest neighbours, on the mean and deviation of MFCCs and the zero-crossing rate."""
    from sklearn.neighbors import KNeighborsClassifier

    return escbench.Estimator(KNeighborsClassifier(neighbours), statistics)


@_model("mfcc-svm", title="MFCC SVM")
def mfcc_svm(cost: float = 0.1) -> escbench.Classifier:
    """A linear SVM, on the mean and deviation of MFCCs and the zero-crossing rate."""
    from sklearn.svm import SVC

    return escbench.Estimator(SVC(C=cost, kernel="linear"), statistics)


@_model("mfcc-forest", title="MFCC forest")
def mfcc_forest(trees: int = 500) -> escbench.Classifier:
    """A random forest, on the mean and deviation of MFCCs and the zero-crossing rate."""
    from sklearn.ensemble import RandomForestClassifier

    return escbench.Estimator(RandomForestClassifier(trees), statistics)
