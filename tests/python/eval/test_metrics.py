"""Every figure of every task, against scikit-learn, SciPy and seqeval."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from metrics_support import Same, assert_metrics, predictions
from nets import Forward
from scipy.stats import binomtest, permutation_test
from seqeval import metrics as seqeval
from seqeval import scheme as schemes
from sklearn import metrics
from sklearn.calibration import calibration_curve
from support import call, cli, load, recipe, refused, save, tensor_file
from torch import nn
from torch.nn.utils import prune


def seeds(quick, total):
    return [*range(quick), *(pytest.param(s, marks=pytest.mark.slow) for s in range(quick, total))]


def assert_figures(result, truth, probabilities):
    truth, classes = np.asarray(truth), probabilities.shape[1]
    hits = probabilities.argmax(1) == truth
    interval = binomtest(hits.sum(), len(hits)).proportion_ci(method="wilson")
    assert result["accuracy_interval"] == pytest.approx(list(interval), abs=1e-12)
    if classes > 5:
        top = metrics.top_k_accuracy_score(truth, probabilities, k=5, labels=range(classes))
        assert result["top5_accuracy"] == pytest.approx(top, abs=1e-12)
    else:
        assert "top5_accuracy" not in result

    accuracy, confidence = calibration_curve(hits, probabilities.max(1).astype(float), n_bins=10)
    bins = result["calibration"]["bins"]
    assert [b["accuracy"] for b in bins] == pytest.approx(accuracy)
    assert [b["confidence"] for b in bins] == pytest.approx(confidence)
    error = np.average(abs(accuracy - confidence), weights=[b["count"] for b in bins])
    assert result["calibration"]["error"] == pytest.approx(error, abs=1e-6)

    assert [curve["label"] for curve in result["curves"]] == sorted(set(truth))
    for curve in result["curves"]:
        one = truth == curve["label"], probabilities[:, curve["label"]]
        precision, recall, thresholds = metrics.precision_recall_curve(*one)
        assert np.allclose(curve["thresholds"], thresholds[::-1])
        assert np.allclose(curve["precision"], precision[-2::-1])
        assert np.allclose(curve["recall"], recall[-2::-1])
        false_rate = metrics.roc_curve(*one, drop_intermediate=False)[0]
        assert np.allclose(curve["false_positive_rate"], false_rate[1:])
        assert curve["average_precision"] == pytest.approx(metrics.average_precision_score(*one))
        assert curve["roc_auc"] == pytest.approx(metrics.roc_auc_score(*one))


@pytest.mark.parametrize("seed", seeds(3, 40))
def test_figures_equal_scikit_learn(seed):
    random = np.random.default_rng(seed)
    classes, samples = [9, 3, 150][seed % 3], random.integers(20, 300)
    # Shares of a power of two are exact, and have many ties.
    scores = random.multinomial(32, random.dirichlet(np.ones(classes), samples)) / np.float32(32)
    guessed = random.choice(random.integers(classes, size=classes + 4), samples)
    truth = np.where(random.random(samples) < 0.5, scores.argmax(1), guessed).tolist()
    np.savez("data.npz", x=scores.astype("float32"), labels=truth)
    options = "--data", "data.npz", "--batch-size", 16, "--curves", "--report", "r.txt"
    result = cli("eval", save(Same(), "scripted"), *options, "--scores", "probabilities")
    assert Path("r.txt").read_text() == assert_metrics(result, truth, scores.argmax(1).tolist())
    assert_figures(result, truth, scores)


@pytest.mark.parametrize("seed", seeds(2, 150))
def test_small_reports_equal_to_the_character(seed):
    """Few samples of many classes put averages on rounding ties. Seed 0 gets nothing right."""
    random = np.random.default_rng(seed)
    truth, predicted = random.integers(random.choice([8, 16, 32]), size=(2, 32 * (seed % 5 + 1)))
    predicted = np.where(random.random(len(truth)) < 0.4, truth, predicted) if seed else truth + 1
    rows = np.stack([truth, predicted], 1)
    np.savetxt("p.csv", rows, "%d", ",", header="y_true,y_pred", comments="")
    result = cli("report", "p.csv", "--report", "r.txt")
    assert Path("r.txt").read_text() == assert_metrics(result, truth.tolist(), predicted.tolist())


def test_curves_of_scores_that_went_to_disk():
    random = np.random.default_rng(0)
    scores, truth = (
        random.normal(size=(2500, 1000)).astype("float32"),
        random.choice([0, 7, 999], 2500),
    )
    scores[range(2500), truth] += 3
    np.save("true.npy", truth)
    np.save("scores.npy", scores)
    result = cli("report", "true.npy", "scores.npy", "--curves")
    assert_figures(result, truth, torch.tensor(scores).softmax(1).numpy())


HEADS = {
    "logit": lambda _, x: x[:, :1] / 100 + 0.002,
    "squeezed": lambda _, x: x[:, :1].squeeze(),
    "sigmoid": lambda _, x: x[:, :1].sigmoid().flatten(),
}


@pytest.mark.parametrize("head", HEADS)
def test_single_score(head):
    model, x, truth = Forward(HEADS[head]), torch.randn(21, 3), torch.randint(2, (21,))
    data = tensor_file(x=x, labels=truth.float())
    options = "--data", data, "--batch-size", 5, "--predictions", "p.csv"
    result = cli("eval", save(model, "traced" if head == "squeezed" else "pt2", x[:5]), *options)
    chance = model(x).flatten() if head == "sigmoid" else model(x).flatten().sigmoid()
    assert_metrics(result, truth.tolist(), (chance > 0.5).long().tolist())
    confidences = [float(row["confidence"]) for row in predictions()]
    assert confidences == pytest.approx(torch.maximum(chance, 1 - chance).tolist(), 1e-4)


@pytest.mark.parametrize("seed", seeds(2, 30))
def test_entities_equal_seqeval(seed):
    random = np.random.default_rng(seed)
    tags = [
        "O",
        *(f"{p}-{t}" for t in ("PER", "creative-work", "LOC") for p in "BIES"[: 2 + seed % 2 * 2]),
    ]
    truth = random.integers(len(tags), size=(40, 9)) * (random.random((40, 9)) < 0.6)
    predicted = np.where(
        random.random((40, 9)) < 0.7, truth, random.integers(len(tags), size=(40, 9))
    )
    truth[random.random((40, 9)) < 0.2] = -100
    np.savez("data.npz", x=np.eye(len(tags), dtype="float32")[predicted], labels=truth)
    Path("tags.txt").write_text("\n".join(tags))
    options = "--data", "data.npz", "--labels", "tags.txt", "--batch-size", 7, "--report", "r.txt"
    result = cli("eval", save(Same(), "scripted"), *options, "--predictions", "p.csv")

    kept = truth != -100
    assert_metrics(result, truth[kept].tolist(), predicted[kept].tolist(), tags)
    assert (result["task"], result["unit"], result["ignored"]) == ("tokens", "token", (~kept).sum())
    sides = [
        [[tags[i] for i in row[k]] for row, k in zip(s, kept, strict=True)]
        for s in (truth, predicted)
    ]
    entities = result["entities"]
    assert entities["f1"] == seqeval.f1_score(*sides)
    assert entities["report"] == seqeval.classification_report(*sides, output_dict=True)
    assert Path("r.txt").read_text().endswith(seqeval.classification_report(*sides, digits=4))
    assert cli("report", "p.csv", "--labels", "tags.txt")["entities"] == entities


@pytest.mark.parametrize(
    ("truth", "guess", "scheme"),
    [
        ("B-A L-A O U-B U-B O B-A I-A L-A", "B-A L-A O B-B L-B O B-A I-A L-A", "BILOU"),
        ("B I O B B O B I I", "B I O B I O B I I", "IOB2"),
    ],
)
def test_other_tag_schemes_equal_seqeval(truth, guess, scheme):
    rows = (f"0,{t},{g}\n" for t, g in zip(truth.split(), guess.split(), strict=True))
    Path("p.csv").write_text("sentence,true,pred\n" + "".join(rows))
    strict = {"mode": "strict", "scheme": getattr(schemes, scheme)}
    expected = seqeval.f1_score([truth.split()], [guess.split()], **strict)
    assert cli("report", "p.csv")["entities"]["f1"] == pytest.approx(expected)


def test_kinds_of_entity_error():
    truth = "B-A I-A O B-A O B-B I-B O B-B O O"
    guess = "B-A I-A O B-B O B-B B-B O O O B-A"
    rows = (f"0,{t},{g}\n" for t, g in zip(truth.split(), guess.split(), strict=True))
    Path("p.csv").write_text("sentence,true,pred\n" + "".join(rows))
    entities = cli("report", "p.csv")["entities"]
    kinds = "correct", "wrong_type", "wrong_boundary", "missed", "spurious"
    assert [entities[kind] for kind in kinds] == [1] * 5
    assert entities["names"] == ["A", "B", "(wrong boundary)", "(none)"]
    assert entities["confusion"] == [[1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 0, 0], [1, 0, 0, 0]]


@pytest.mark.parametrize(("classes", "stride"), [(6, 1), (1, 1), (4, 2)])
def test_pixels(classes, stride):
    model, x = nn.Conv2d(3, classes, 1, stride), torch.randn(5, 3, 6, 6)
    truth = torch.randint(max(classes, 2), (5, 6, 6), dtype=torch.uint8)
    truth[:, 0] = 255
    Path("map.json").write_text('{"255": null}')
    arguments = "eval", save(model, "pt2", x[:2]), "--data", tensor_file(x=x, labels=truth)
    result = cli(*arguments, "--label-map", "map.json", "--predictions", "p.csv", "--batch-size", 2)
    scores = nn.functional.interpolate(model(x), (6, 6), mode="bilinear")
    predicted = scores.argmax(1) if classes > 1 else (scores[:, 0] > 0).long()
    assert_metrics(result, truth[:, 1:].flatten().tolist(), predicted[:, 1:].flatten().tolist())
    assert (result["task"], result["unit"], result["ignored"]) == ("segmentation", "pixel", 30)
    if classes == 6:
        assert cli("report", "p.csv")["confusion"] == result["confusion"]
        assert "row 0 (input.safetensors[0]) has the label 255" in refused(*arguments)


def test_one_hot_labels_and_labels_that_fit_no_output():
    path, x, truth = save(Same(), "scripted"), torch.randn(9, 4), torch.randint(4, (9,))
    result = cli("eval", path, "--data", tensor_file(x=x, labels=torch.eye(4)[truth]))
    assert_metrics(result, truth.tolist(), x.argmax(1).tolist())
    assert "one-hot" in refused("eval", path, "--data", tensor_file(x=x, labels=torch.ones(9, 4)))
    message = refused("eval", path, "--data", tensor_file(x=x, labels=torch.ones(9, 3)))
    assert "[9, 3]" in message
    assert "[9, 4]" in message


@pytest.mark.parametrize("shape", [(300, 8), (14, 8, 5, 3)], ids=["samples", "pixels"])
def test_compare(shape):
    model = nn.Linear(8, 4) if len(shape) == 2 else nn.Conv2d(8, 4, 1)
    x = torch.randn(shape)
    truth = (model(x) + 0.3 * torch.randn_like(model(x))).argmax(1)
    path, amounts = save(model, "pt2", x), (0.2, 0.7)
    variants = []
    for amount in amounts:
        recipe({"op": "prune", "amount": amount})
        variants += "--variant", Path("recipe.json").rename(f"{amount}.json")
    arguments = "compare", path, "--data", tensor_file(x=x, labels=truth), *variants
    runs = cli(*arguments)["runs"]

    first = model(x).argmax(1)
    for run, amount in zip(runs, (0, *amounts), strict=True):
        edited = load(path)
        prune.l1_unstructured(edited, "weight", amount)
        predicted = edited(x).argmax(1)
        assert_metrics(run, truth.flatten().tolist(), predicted.flatten().tolist())
        was, now = first == truth, predicted == truth
        fixed, broken = int((now & ~was).sum()), int((was & ~now).sum())
        assert (run["fixed"], run["broken"]) == (fixed, broken)
        expected = binomtest(fixed, fixed + broken).pvalue if fixed + broken else 1
        if len(shape) > 2:  # the pixels of one image are not independent
            gains = (now.long() - was.long()).flatten(1).sum(1).numpy()
            exact = {"permutation_type": "samples", "n_resamples": np.inf}
            expected = permutation_test((gains,), np.sum, **exact).pvalue
        assert run["p_value"] == pytest.approx(expected, rel=1e-9)
        difference = np.array(run["confusion"]) - runs[0]["confusion"]
        assert run["difference"]["confusion"] == difference.tolist()
        recalls = [
            metrics.recall_score(truth.flatten(), p.flatten(), average=None)
            for p in (first, predicted)
        ]
        assert [c["recall"] for c in run["changes"]] == pytest.approx(recalls[1] - recalls[0])
    assert runs[2]["broken"] > 0
    if len(shape) == 2:
        assert f"{runs[2]['broken']} broken" in call(*arguments).stdout
        Path("0.7.json").write_text(
            json.dumps({"version": 1, "steps": [{"op": "freeze", "select": "no"}]})
        )
        assert "0.7.json: step 1" in refused(*arguments)
