"""Detections that were made elsewhere, against pycocotools."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from box_support import annotation, assert_as_pycocotools, coco_evaluation, crowded, written
from support import call, cli, refused

FILES = ("report", "results.json", "--truth", "truth.json")


def write(coco, results):
    written(coco, "truth.json")
    written(results, "results.json")


@pytest.mark.parametrize("sizes", [{}, {"seed": 1, "classes": 1}, {"images": 4, "boxes": 700}])
def test_average_precision_is_that_of_pycocotools(sizes):
    write(*crowded(**sizes))
    result = cli(*FILES)
    assert_as_pycocotools(result, "truth.json", "results.json")
    each = coco_evaluation("truth.json", "results.json").eval["precision"][..., 0, -1].mean((0, 1))
    assert result["average_precision"] == [None if ap < 0 else pytest.approx(ap) for ap in each]


@pytest.mark.parametrize(("threshold", "iou"), [(0.25, 0.5), (0, 0.75), (0.6, 0.1), (0.1, 1)])
def test_the_matrix_has_the_hits_and_misses_of_pycocotools(threshold, iou):
    coco, results = crowded()
    write(coco, results)
    result = cli(*FILES, "--threshold", threshold, "--iou", iou)
    kept = written([one for one in results if one["score"] >= threshold], "kept.json")
    expected = {category["id"]: np.zeros(3) for category in coco["categories"]}
    one_way = {"iouThrs": np.array([iou]), "areaRng": [[0, 1e10]]}
    for image in filter(None, coco_evaluation("truth.json", kept, **one_way).evalImgs):
        counts = ~image["dtIgnore"][0]
        hits = (counts & (image["dtMatches"][0] > 0)).sum()
        expected[image["category_id"]] += hits, counts.sum(), (image["gtIgnore"] == 0).sum()
    matrix = np.array(result["confusion"])
    own = np.stack([matrix.diagonal(), matrix.sum(0), matrix.sum(1)], 1)
    assert own[:-1].tolist() == [counts.tolist() for counts in expected.values()]
    assert (result["names"][-1], result["labels"][:-1], matrix[-1, -1]) == (
        "background",
        [*expected],
        0,
    )
    assert result["samples"] == len(coco["images"])


def scene():
    coco = {"images": [{"id": "a", "file_name": "=a.jpg", "width": 200, "height": 100}]}
    coco |= {"categories": [{"id": 1, "name": "cat"}, {"id": 5, "name": "dog"}], "annotations": []}
    for category, left in (1, 0), (1, 30), (5, 60):
        coco["annotations"].append(annotation(coco, "a", category, [left, 0, 20, 20]))
    coco["annotations"].append(annotation(coco, "a", 5, [100, 0, 100, 100], is_crowd=1))
    found = [(5, 0, 0.9), (1, 1, 0.5), (5, 30, 0.8), (5, 120, 0.7), (1, 150, 0.6), (5, 60, 0.2)]
    return coco, [
        {"image_id": "a", "category_id": c, "bbox": [x, 0, 20, 20], "score": s} for c, x, s in found
    ]


def test_a_box_of_the_right_class_comes_before_a_better_one_of_another():
    write(*scene())
    result = cli(*FILES, "--predictions", "rows.csv", "--html", "page.html", "--curves")
    assert result["confusion"] == [[1, 1, 0], [0, 0, 1], [1, 1, 0]]
    rows = list(csv.DictReader(Path("rows.csv").read_text().splitlines()))
    confused = next(
        row for row in rows if (row["true_object"], row["found_object"]) == ("cat", "dog")
    )
    assert (confused["source"], confused["true_left"], confused["confidence"]) == (
        "'=a.jpg",
        "30.00",
        "0.8",
    )
    assert "background → cat" in Path("page.html").read_text()
    assert result["curves"][0]["recall"] == [0, 0.5]
    assert f"mAP {result['map']:.4f}" in call(*FILES).stdout


def test_no_detections_at_all_is_a_result():
    write(scene()[0], [])
    result = cli(*FILES)
    assert (result["map"], result["confusion"]) == (0, [[0, 0, 2], [0, 0, 1], [0, 0, 0]])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_other_programs_write_them(encoding):
    coco, results = crowded(images=5)
    write(coco, results)
    expected = cli(*FILES)
    for one in coco["annotations"]:
        one.update(
            iscrowd=bool(one["iscrowd"]), segmentation={"counts": [1], "size": [4, 4], "id": 9}
        )
    for one in results:
        one.update(image_id=str(one["image_id"]), category_id=float(one["category_id"]))
    Path("truth.json").write_text(json.dumps({"info": {"id": 1}} | coco, indent=2), encoding)
    Path("results.json").write_text(json.dumps(results, indent=2), encoding)
    assert cli(*FILES) | {"seconds": 0} == expected | {"seconds": 0}


@pytest.mark.parametrize(
    ("in_truth", "change", "cause"),
    [
        (
            True,
            {"bbox": [500, 0, 5, 5]},
            "annotation 2 (id 2) has the box 500,0,5,5, which lies outside =a.jpg",
        ),
        (True, {"category_id": 9}, "annotation 2 (id 2) in =a.jpg has the category 9"),
        (True, {"image_id": 3}, "annotation 2 (id 2) is of the image 3"),
        (True, {"bbox": [1, 2]}, "annotation 2 has no 'bbox' of four numbers"),
        (False, {"category_id": 0}, "results.json: result 2 has the category 0"),
        (False, {"image_id": "b"}, 'result 2 is of the image "b"'),
        (False, {"score": None}, "result 2 has no 'score'"),
    ],
)
def test_a_bad_entry_is_named(in_truth, change, cause):
    coco, results = scene()
    (coco["annotations"] if in_truth else results)[1].update(change)
    write(coco, results)
    assert cause in refused(*FILES)


def test_mix_ups_are_explained():
    coco, results = crowded()
    write(coco, results)
    assert "--truth" in refused("report", "results.json")
    assert "no annotations" in refused("report", "truth.json", "--truth", "results.json")
    assert "between 0 and 1" in refused(*FILES, "--threshold", 25)
    for one in coco["annotations"]:
        one["bbox"][2:] = np.add(one["bbox"][:2], one["bbox"][2:]).tolist()
    write(coco, results)
    assert "not two corners" in refused(*FILES)


def test_a_label_map_gives_results_their_categories():
    coco, results = scene()
    write(coco, [one | {"category_id": one["category_id"] // 5} for one in results])
    result = cli(*FILES, "--label-map", '{"0": "cat", "1": 5}')
    assert result["confusion"] == [[1, 1, 0], [0, 0, 1], [1, 1, 0]]
