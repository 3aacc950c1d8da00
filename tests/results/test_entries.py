import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from escbench.results.entries import group_entries
from escbench.results.summary import summary
from support.runs import make_dataset, make_run


def answers(run):
    labels = [run.dataset.labels[clip] for fold in run.folds for clip in fold.clips]
    return labels, [answer for fold in run.folds for answer in fold.predicted]


@given(st.floats(0, 1), st.integers(0, 99), st.integers(10, 60))
def test_scores_agree_with_scikit_learn(accuracy, seed, clips):
    run = make_run(accuracy=accuracy, seed=seed, dataset=make_dataset(clips=clips), recipe=None)
    figures, classes = summary(run), range(10)
    tested = sorted(set(answers(run)[0]))
    f1 = metrics.f1_score(*answers(run), labels=tested, average="macro")
    balanced = metrics.recall_score(*answers(run), labels=tested, average="macro")
    assert figures["balanced_accuracy"] == pytest.approx(balanced)
    assert figures["accuracy"] == pytest.approx(metrics.accuracy_score(*answers(run)))
    by_class = metrics.precision_recall_fscore_support(
        *answers(run), labels=tested, zero_division=np.nan
    )
    rows = [each for each in group_entries([run])[0].class_scores if each.clips]
    ours = [(each.precision, each.recall, each.f1, each.clips) for each in rows]
    np.testing.assert_allclose(np.array(ours, float).T, by_class)
    recall = metrics.recall_score(*answers(run), labels=classes, average=None, zero_division=np.nan)
    assert figures["macro_f1"] == pytest.approx(f1)
    np.testing.assert_allclose(np.array(list(figures["recall"].values()), float), recall)
    confusion = metrics.confusion_matrix(*answers(run), labels=classes)
    np.testing.assert_array_equal(group_entries([run])[0].confusion, confusion)


def test_seeds_are_averaged():
    runs = [make_run(accuracy=0.9, seed=1), make_run("other"), make_run(accuracy=0.5, seed=0)]
    entry, other = group_entries(runs)
    assert (entry.seeds, other.seeds) == ([0, 1], [0])
    assert entry.accuracy == pytest.approx((runs[0].accuracy + runs[2].accuracy) / 2)
    by_fold = np.mean([[fold.accuracy for fold in run.folds] for run in entry.runs], axis=0)
    assert entry.fold_spread == pytest.approx(by_fold.std(ddof=1))
    assert other.seed_spread is None
    assert entry.curve[0].test_accuracy is None
    assert entry.curve[-1].test_accuracy == pytest.approx(entry.accuracy)


def test_a_seed_that_is_local_and_imported_counts_once():
    local = make_run(accuracy=0.6)
    better = make_run(accuracy=0.99).model_copy(update={"imported": True})
    [entry] = group_entries([better, local, local])
    assert (entry.runs, entry.left_out) == ([local], [])


def test_runs_on_other_folds_are_not_pooled():
    partial, full = make_run(accuracy=1, folds=[1, 2]), make_run(seed=1)
    [entry] = group_entries([partial, full])
    assert (entry.runs, entry.left_out, entry.accuracy) == ([full], [partial], full.accuracy)
