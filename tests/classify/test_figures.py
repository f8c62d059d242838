"""Classifiers' figures against worked examples, a published table, scikit-learn and statsmodels."""

import csv
from collections import defaultdict

import numpy as np
import pytest
from scipy import spatial, stats
from sklearn import metrics
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from irbench import evaluate_classifiers
from irbench.classify.curves import Curve

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")

SCORES = [0.11, 0.24, 0.39, 0.49, 0.70, 0.89, 0.93, 0.95]
LABELS = [0, 1, 0, 0, 1, 0, 1, 1]


def figures_of(truth, predictions, **settings):
    return evaluate_classifiers(truth, predictions, **settings).systems["system"]


def assert_has(figures, digits=9, **expected):
    assert {name: figures[name] for name in expected} == pytest.approx(expected, abs=0.5 * 10**-digits)


def tied_scores(generator, truth, strength=0.25):
    return (generator.random(truth.shape) * (1 - strength) + strength * truth).round(1)


def delong_covariance(truth, *systems):
    wins = [np.sign(scores[truth, None] - scores[~truth]) / 2 + 0.5 for scores in systems]
    return sum(np.cov([one.mean(axis=1 - side) for one in wins]) / wins[0].shape[side] for side in (0, 1))


def test_worked_counts_and_their_projection(cli, write):
    table = write("x.csv", "truth,prediction\n" + "1,1\n" * 3 + "0,1\n" + "1,0\n" * 2 + "0,0\n" * 94)
    (figures,) = cli("classify", table, "--prevalence", 0.5, "--format", "json").json["systems"]
    unmoved = {"recall": 0.6, "specificity": 0.9895, "odds_ratio": 141}
    assert_has(figures, 4, accuracy=0.97, error_rate=0.03, precision=0.75, npv=0.9792, f=0.6667, **unmoved)
    assert_has(figures, majority_accuracy=0.95, false_positive_rate=1 / 95)
    assert (figures["name"], figures["confusion"]) == ("x", [[94, 1], [2, 3]])
    assert_has(figures["at_prevalence"], 4, precision=0.9828, accuracy=(0.6 + 94 / 95) / 2, npv=94 / 132, **unmoved)


def test_worked_scores():
    figures = figures_of(LABELS, SCORES, threshold=0.4, fn_cost=5)
    assert_has(figures, 4, tp=3, fp=2, tn=2, fn=1, auc_roc=0.75, auc_pr=0.8304)
    best = {name: (one["threshold"], one["value"]) for name, one in figures["best_thresholds"].items()}
    assert best == {"accuracy": (0.93, 0.75), "f": (0.7, 0.75), "youden": (0.93, 0.5), "cost": (0.24, 3 / 8)}


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_a_score_at_the_threshold_is_positive(kind):
    figures = figures_of(LABELS, np.array(SCORES, dtype=kind), threshold=0.7)
    assert (figures["tp"], figures["best_thresholds"]["f"]["threshold"]) == (3, 0.7)


def test_worked_classes(cli, write):
    names, counts = ("Other", "Music", "Speech"), ((431, 68, 110), (17, 775, 18), (46, 28, 957))
    rows = (f"{names[i]},{names[j]}\n" * counts[i][j] for i in range(3) for j in range(3))
    table = write("x.csv", "truth,prediction\n" + "".join(rows))
    (figures,) = cli("classify", table, "--classes", ",".join(names), "--format", "json").json["systems"]
    assert figures["confusion"] == list(map(list, counts))
    assert_has(figures, 4, correct=2163, mean_class_recall=0.8642, majority_accuracy=1031 / 2450)
    assert [round(figures["per_class"][name]["recall"], 4) for name in names] == [0.7077, 0.9568, 0.9282]
    assert_has(figures["macro"], 4, precision=0.8814, f=0.8694)
    assert_has(figures["micro"], 4, recall=0.8829, accuracy=0.8829)


def test_every_published_figure(cli, shared, data):
    expected = defaultdict(list)
    with (shared / "cases/published-classification.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            expected[row["truth"], row["predictions"]].append(row)
    assert sum(map(len, expected.values())) == 40
    for files, rows in expected.items():
        (figures,) = cli("classify", *(data / name for name in files), "--format", "json").json["systems"]
        for row in rows:
            assert f"{figures[row['average']][row['measure']]:.6f}" == row["value"], row


@pytest.mark.parametrize("seed", range(6))
def test_binary_agrees_with_scikit_learn(seed):
    generator = np.random.default_rng(seed)
    truth = generator.random(80) < 0.3
    scores = tied_scores(generator, truth)
    results = evaluate_classifiers(truth, scores, beta=2, fp_cost=1, fn_cost=3)
    (figures,), said = results.to_json(curves=True)["systems"], scores >= 0.5
    assert_has(
        figures,
        accuracy=metrics.accuracy_score(truth, said),
        precision=metrics.precision_score(truth, said),
        recall=metrics.recall_score(truth, said),
        specificity=metrics.recall_score(~truth, ~said),
        npv=metrics.precision_score(~truth, ~said),
        f=metrics.fbeta_score(truth, said, beta=2),
        mean_class_recall=metrics.balanced_accuracy_score(truth, said),
        auc_roc=metrics.roc_auc_score(truth, scores),
        auc_pr=metrics.average_precision_score(truth, scores),
    )
    roc, pr = figures["curves"]["roc"], figures["curves"]["pr"]
    fpr, tpr, cuts = metrics.roc_curve(truth, scores, drop_intermediate=False)
    assert set(zip(*roc.values(), strict=True)) <= set(zip(fpr, tpr, strict=True))
    assert metrics.auc(roc["fpr"], roc["tpr"]) == pytest.approx(metrics.auc(fpr, tpr))
    assert np.diff(pr["recall"], prepend=0) @ pr["precision"] == pytest.approx(figures["auc_pr"])
    merits = {
        "accuracy": lambda said: (said == truth).mean(),
        "f": lambda said: metrics.fbeta_score(truth, said, beta=2),
        "youden": lambda said: said[truth].mean() - said[~truth].mean(),
        "cost": lambda said: -(said & ~truth).mean() - 3 * (~said & truth).mean(),
    }
    for name, merit in merits.items():
        best, top = figures["best_thresholds"][name], max(merit(scores >= cut) for cut in cuts)
        assert (best["value"], merit(scores >= best["threshold"])) == pytest.approx((abs(top), top))


def assert_averages_agree(figures, truth, said, flags, scores):
    for average in ("macro", "micro", "weighted"):
        precision, recall, f, _ = metrics.precision_recall_fscore_support(truth, said, beta=0.5, average=average)
        assert_has(figures[average], precision=precision, recall=recall, f=f)
        assert_has(figures[average], auc_pr=metrics.average_precision_score(flags, scores, average=average))
        if flags.any(axis=0).all():
            assert_has(figures[average], auc_roc=metrics.roc_auc_score(flags, scores, average=average))
    assert_has(figures, accuracy=metrics.accuracy_score(truth, said))


@pytest.mark.parametrize("seed", range(4))
def test_multiclass_agrees_with_scikit_learn(seed):
    generator = np.random.default_rng(seed)
    truth = generator.choice(4, 90, p=[0.5, 0.3, 0.1, 0.1])
    flags = np.eye(4, dtype=bool)[truth]
    scores = tied_scores(generator, flags)
    assert_averages_agree(figures_of(truth, scores, beta=0.5), truth, scores.argmax(axis=1), flags, scores)
    # Class 3 is never predicted and 4 is never true. Another system's class 5 must not count for this one.
    said = np.where(scores.argmax(axis=1) == 3, 4, scores.argmax(axis=1))
    results = evaluate_classifiers(truth, {"this": said, "other": np.where(said == 4, 5, said)}, beta=0.5)
    figures = results.systems["this"]
    assert_averages_agree(figures, truth, said, np.eye(5, dtype=bool)[truth], np.eye(5)[said])
    assert_has(figures, mean_class_recall=metrics.balanced_accuracy_score(truth, said))
    assert figures["confusion"] == metrics.confusion_matrix(truth, said, labels=range(6)).tolist()
    assert (figures["per_class"]["3"]["precision"], figures["per_class"]["4"]["recall"]) == (None, None)
    assert any("this: precision is undefined for 1 class (3)" in warning for warning in results.warnings)


@pytest.mark.parametrize("unused", [False, True])
def test_multilabel_agrees_with_scikit_learn(unused):
    generator = np.random.default_rng(0)
    truth = generator.random((70, 5)) < [0.5, 0.3, 0.2, 0.1, 0.1 * (not unused)]
    scores = tied_scores(generator, truth)
    figures = figures_of(truth, scores, threshold=0.8, beta=0.5)
    assert_averages_agree(figures, truth, scores >= 0.8, truth, scores)
    assert_has(figures["macro"], error_rate=metrics.hamming_loss(truth, scores >= 0.8))
    if unused:
        assert_has(figures["macro"], auc_roc=metrics.roc_auc_score(truth[:, :4], scores[:, :4]))
    alone = figures_of(truth, scores, threshold=0.8, positive=2)
    assert_has(alone, f=metrics.f1_score(truth[:, 2], scores[:, 2] >= 0.8))


def test_undefined_ratios_are_null_and_flagged(cli, write):
    printed = cli("classify", write("x.csv", "label,score\n0,0.1\n0,0.2\n"), "--format", "json").json
    assert_has(printed["systems"][0], accuracy=1, precision=None, recall=None, f=None, auc_roc=None, auc_pr=None)
    assert "x: precision is undefined: nothing is predicted positive" in printed["warnings"]


def test_it_can_be_best_to_call_nothing_positive():
    best = figures_of([0, 0, 0, 1], [0.9, 0.8, 0.7, 0.1])["best_thresholds"]["accuracy"]
    assert (best["threshold"], best["value"], best["tp"]) == (None, 0.75, 0)


@pytest.mark.parametrize("scores", [[np.inf, 3, 0.2, 0.4], [-np.inf, -1, -np.inf, -2]])
def test_a_best_threshold_among_infinite_scores_gives_its_counts(scores):
    truth = [1, 0, 1, 0]
    for best in figures_of(truth, scores)["best_thresholds"].values():
        said = np.array(scores) >= (np.nan if best["threshold"] is None else best["threshold"])
        assert (best["tp"], best["fp"]) == (said[::2].sum(), said[1::2].sum())


def test_tests_between_systems_and_the_roc_interval():
    generator = np.random.default_rng(1)
    truth = generator.random(200) < 0.4
    systems = {f"s{n}": tied_scores(generator, truth, strength) for n, strength in enumerate((0.1, 0.2, 0.3))}
    results = evaluate_classifiers(truth, systems)
    area, spread = metrics.roc_auc_score(truth, systems["s0"]), delong_covariance(truth, systems["s0"]) ** 0.5
    assert results.systems["s0"]["auc_roc_interval"] == pytest.approx(stats.norm.interval(0.95, area, spread))
    expected = defaultdict(list)
    for pair in results.pairs:
        a, b = systems[pair["a"]], systems[pair["b"]]
        if pair["test"] == "mcnemar":
            p = mcnemar(metrics.confusion_matrix((a >= 0.5) == truth, (b >= 0.5) == truth)).pvalue
        else:
            gap = metrics.roc_auc_score(truth, a) - metrics.roc_auc_score(truth, b)
            p = 2 * stats.norm.sf(abs(gap) / np.sqrt([1, -1] @ delong_covariance(truth, a, b) @ [1, -1]))
        assert pair["p"] == pytest.approx(p)
        expected[pair["test"]].append(p)
    adjusted = [p for family in expected.values() for p in multipletests(family, method="holm")[1]]
    assert [pair["p_adjusted"] for pair in results.pairs] == pytest.approx(adjusted)
    assert len(adjusted) == 6
    assert [pair["p"] for pair in evaluate_classifiers(LABELS, {"a": SCORES, "b": SCORES}).pairs] == [1, 1]


def test_an_items_influence_on_the_pr_area_is_the_derivative_by_its_weight():
    generator = np.random.default_rng(2)
    truth = generator.random(25) < 0.5
    scores, area = tied_scores(generator, truth), metrics.average_precision_score
    slopes = [
        (area(truth, scores, sample_weight=1 + nudge) - area(truth, scores)) / 1e-6 for nudge in np.eye(25) * 1e-6
    ]
    unbiased = np.where(truth, np.sqrt(truth.sum() / (truth.sum() - 1)), 1)
    assert Curve.of_scores(truth, scores).influences(truth, scores)[1] == pytest.approx(slopes * unbiased, abs=1e-5)


def test_intervals_cover_the_true_areas():
    generator = np.random.default_rng(0)

    def sample(items):
        truth = generator.random((items, 2)) < [0.3, 0.5]
        # The shared noise makes an item's two labels dependent.
        return truth, truth + generator.normal(size=(items, 1)) + generator.normal(size=(items, 2)) / 2

    def parts(figures):
        return figures["per_class"]["0"], figures["macro"], figures["micro"]

    true = parts(figures_of(*sample(200_000)))
    covered = [
        [own[f"{area}_interval"][0] < whole[area] < own[f"{area}_interval"][1] for area in ("auc_roc", "auc_pr")]
        for _ in range(200)
        for own, whole in zip(parts(figures_of(*sample(300))), true, strict=True)
    ]
    rates = np.reshape(covered, (200, 6)).mean(axis=0)
    assert rates.min() > 0.89
    assert rates.mean() < 0.98


def test_hull_of_yes_no_classifiers():
    def says(tp, fp):
        return [1] * tp + [0] * (10 - tp) + [1] * fp + [0] * (10 - fp)

    systems = {"strict": says(5, 1), "beaten": says(6, 4), "lax": says(9, 5)}
    hull = evaluate_classifiers([1] * 10 + [0] * 10, systems).roc_hull
    corners = [(one["false_positive_rate"], one["recall"], one["system"]) for one in hull]
    assert corners == [(0, 0, None), (0.1, 0.5, "strict"), (0.5, 0.9, "lax"), (1, 1, None)]


def test_hull_of_curves_agrees_with_qhull():
    generator = np.random.default_rng(4)
    truth = generator.random(150) < 0.5
    systems = {name: truth * 0.2 + generator.random(150) * 0.8 for name in "ab"}
    points = np.vstack([[[1, 0]], *(np.transpose(metrics.roc_curve(truth, one)[:2]) for one in systems.values())])
    hull = evaluate_classifiers(truth, systems).roc_hull
    area = metrics.auc([one["false_positive_rate"] for one in hull], [one["recall"] for one in hull])
    assert area == pytest.approx(spatial.ConvexHull(points).volume)
    for corner in hull[1:-1]:
        assert (systems[corner["system"]][truth] >= corner["threshold"]).mean() == corner["recall"]
