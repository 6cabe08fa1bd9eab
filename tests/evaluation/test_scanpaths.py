"""Reading a model's scanpaths, the reference rows, and what is refused."""

import json
from pathlib import Path

import numpy as np
import pytest

import salbench
from salbench.cli.main import main
from salbench.datasets.opening import open_own, open_standard
from salbench.datasets.options import TruthOptions
from salbench.errors import InputError
from salbench.evaluation.request import MetricChoice
from salbench.evaluation.scanpaths.observed import Observed
from salbench.evaluation.scoring import Measurement
from salbench.evaluation.truth import open_truth
from salbench.metrics import PROTOCOLS, ModelDensity, Scores, stack
from salbench.metrics.scanpaths.measuring import measure_scanpaths
from salbench.metrics.scanpaths.truth import Scanpaths
from salbench.prediction.kinds.functions import from_function
from salbench.prediction.loop import MethodError, Predictor
from salbench.prediction.scanpaths import UsersMethod, as_gaze
from tests.promises.gaze_study import FLAGS, HEIGHT, TRUTH, WIDTH, make_study, rows_of, write_table
from tests.promises.test_scanpaths_agree import computed
from tests.test_docs import blocks

CHEN = PROTOCOLS["chen2021"]


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_study()


def by_hand(predicted, observed, part=slice(None)):
    def scanpaths(paths):
        points, durations = ([path[part, column] for path in paths] for column in (slice(2), 2))
        return Scanpaths(points, (HEIGHT, WIDTH), durations=durations)

    measured = [
        measure_scanpaths(
            scanpaths(predicted[image]), scanpaths(observed[image]), CHEN, CHEN.metrics
        )
        for image in predicted
    ]
    return pytest.approx(Scores(CHEN, stack(measured)).summary(), abs=1e-9)


def scored(method="model.csv", **options):
    return salbench.evaluate(method, **TRUTH | options)


def test_a_table_is_scored_with_its_fractions_in_any_order_of_rows(study):
    observed, predicted = study
    write_table(
        "model.csv",
        None,
        rows=np.random.default_rng(0).permutation(np.array(rows_of(predicted), object)).tolist(),
    )
    assert scored().scores == by_hand(predicted, observed)
    assert scored(order="2-4").scores == by_hand(predicted, observed, slice(1, 4))


def test_json_at_another_size_and_a_folder_of_tables(study):
    observed, predicted = study
    viewings = [
        {"name": f"{image}.jpg", "repeat_id": number}
        | dict(zip("XYT", (path * [0.4, 0.4, 1]).T.tolist(), strict=True))
        for image, paths in predicted.items()
        for number, path in enumerate(paths)
    ]
    Path("small.json").write_text(json.dumps(viewings))
    with pytest.raises(InputError, match=r"top left.*--scanpath-size"):
        scored("small.json")
    for viewing in viewings:
        viewing |= {axis: (np.array(viewing[axis]) * 1.25).tolist() for axis in "XY"}
    Path("small.json").write_text(json.dumps(viewings))
    assert scored("small.json", scanpath_size="32x24").scores == by_hand(predicted, observed)

    Path("parts").mkdir()
    for image, paths in predicted.items():
        write_table(f"parts/{image}.csv", {image: paths}, "image,draw,order,x,y,duration")
    with pytest.raises(InputError, match="same place in one viewing"):
        scored("parts")
    assert scored("parts", scanpath_columns="observer=draw").scores == by_hand(predicted, observed)


@pytest.mark.parametrize("scale", [(0.8, 0.8), (0.64, 0.85)])  # 640×480 and 512×512 for 800×600
def test_scanpaths_of_a_slightly_smaller_image_are_not_taken_for_the_images_own(study, scale):
    observed = study[0]

    def write(change):
        write_table("model.csv", {i: list(map(change, each)) for i, each in observed.items()})

    write(lambda path: path * [*scale, 1])
    with pytest.raises(InputError, match="top left"):
        scored()
    write(lambda path: path * [*scale, 1] + [*(1 - np.array(scale)) * [WIDTH, HEIGHT] / 2, 0])
    assert scored().images == len(observed)  # a model may keep to the centre


def test_zeros_that_fill_an_array_are_not_scored_as_fixations(study):
    padded = {
        image: [np.pad(path, [(0, 8 - len(path)), (0, 0)]) for path in paths]
        for image, paths in study[1].items()
    }
    write_table("model.csv", padded)
    with pytest.raises(InputError, match="like padding"):
        scored()
    for columns in (2, 3):
        with pytest.raises(InputError, match="rows of zeros"):
            as_gaze(np.array(padded["00"])[..., :columns], (HEIGHT, WIDTH))
    assert len(as_gaze([[9, 9], [0, 4], [0, 0], [0, 0]], (HEIGHT, WIDTH)).points) == 4  # clipped


@pytest.mark.parametrize("filling", [{"mode": "edge"}, {"constant_values": 1}])
def test_other_padding_is_not_scored_either(study, filling):
    padded = {
        image: [np.pad(path, [(0, 8 - len(path)), (0, 0)], **filling) for path in paths]
        for image, paths in study[1].items()
    }
    write_table("model.csv", padded)
    with pytest.raises(InputError, match="copies of one fixation"):
        scored()
    lingering = {i: [np.repeat(path, 3, axis=0) for path in each] for i, each in study[1].items()}
    write_table("model.csv", lingering)
    assert scored().scores == by_hand(lingering, study[0])


@pytest.mark.parametrize("filling", [{"mode": "edge"}, {"constant_values": 1}])
def test_a_functions_other_padding_is_not_scored(filling):
    random = np.random.default_rng(0)
    paths = [random.uniform(2, HEIGHT, (length, 2)) for length in (4, 5, 6, 7, 8) * 2]
    padded = [np.pad(path, [(0, 8 - len(path)), (0, 0)], **filling) for path in paths]
    with pytest.raises(InputError, match="copies of one fixation"):
        as_gaze(np.array(padded), (HEIGHT, WIDTH))


@pytest.mark.parametrize("staying", [0.05, 0.2, 0.5, 0.8])
def test_a_function_whose_gaze_sometimes_stays_put_is_not_taken_for_padded(staying):
    random = np.random.default_rng(0)
    for _ in range(200):
        places = np.cumsum(random.random((10, 8)) > staying, axis=1)
        paths = random.uniform(2, HEIGHT, (9, 2))[places]
        assert len(as_gaze(paths, (HEIGHT, WIDTH)).points) == 80


def test_mixed_up_rows_need_a_column_of_their_order(study):
    observed, predicted = study
    rows, titles = rows_of(predicted), "image,observer,step,x,y,duration"
    write_table("model.csv", None, titles, sorted(rows, key=lambda row: row[2]))
    assert scored().scores == by_hand(predicted, observed)
    write_table("model.csv", None, titles, sorted(rows, key=lambda row: row[3]))
    with pytest.raises(InputError, match=r"mixed up.*--scanpath-columns.*order=TITLE"):
        scored()
    assert scored(scanpath_columns="order=step").scores == by_hand(predicted, observed)


@pytest.mark.parametrize("file", ["gaze.csv", "model.csv"])
def test_a_scanpath_of_one_fixation_casts_no_doubt_on_a_numbered_table(study, file):
    observed, predicted = study
    paths = observed if file == "gaze.csv" else predicted
    paths["00"][0] = paths["00"][0][:1]
    # The observers' rows are interleaved, as when they are sorted by time.
    by_time = sorted(rows_of(paths), key=lambda row: row[2] * (1 + sum(str(row[1]).encode()) % 3))
    write_table(file, None, rows=by_time)
    assert scored().scores == by_hand(predicted, observed)


@pytest.mark.parametrize("clue", ["rows", "restarting_clock", "running_clock", "index"])
def test_two_viewings_are_never_joined_into_one_scanpath(study, clue):
    observed, predicted = study
    again = [[*row, 2] for row in rows_of({"00": predicted["00"][:1]})]
    rows = sorted([*([*row, 1] for row in rows_of(observed)), *again], key=lambda row: row[1])
    for number, row in enumerate(rows):
        restarting = 400 * row[2] + 70 * row[-1]
        row.append({"restarting_clock": restarting, "index": number}.get(clue, 400 * number))
    last = {"rows": "note", "index": "index"}.get(clue, "start")
    write_table("gaze.csv", None, f"image,observer,step,x,y,duration,session,{last}", rows)
    with pytest.raises(InputError, match=r"image 00.*two parts"):
        scored()
    assert scored("maps").images == len(observed)
    observed["00"].append(predicted["00"][0])
    assert scored(columns="trial=session").scores == by_hand(predicted, observed)


@pytest.mark.parametrize("file", ["gaze.csv", "model.csv"])
def test_a_table_gives_its_own_scanpaths_or_stops(study, file):
    observed, predicted = study
    rows = rows_of(observed if file == "gaze.csv" else predicted)
    mixed = sorted(rows, key=lambda row: row[3])

    def with_index(rows):
        return [[*row, number] for number, row in enumerate(rows)]

    for titles, table, message in [
        ("image,who,step,x,y,duration,index", with_index(rows), "numbers run on"),
        ("image,observer,step,x,y,duration,index", with_index(mixed), "mixed up"),
        ("image,observer,step,x,y,duration", mixed, "mixed up"),
        (
            "image,observer,step,x,y,time",
            [[*row[:5], row[5] + row[2] / 9] for row in rows],
            "close",
        ),
    ]:
        write_table(file, None, titles, table)
        with pytest.raises(InputError, match=message):
            scored()
    for titles, table in [
        ("image,observer,step,x,y,duration,index", with_index(rows)),
        ("image,observer,step,x,y,duration,index", sorted(with_index(rows), key=lambda r: r[3])),
        ("image,observer,step,x,y,duration,start", [[*row, 400 * row[2]] for row in mixed]),
    ]:
        write_table(file, None, titles, table)
        assert scored().scores == by_hand(predicted, observed)


def test_without_durations_those_measures_are_dashes(study, capsys):
    write_table("model.csv", study[1], "image,observer,order,x,y")
    assert main(["evaluate", "model.csv", *FLAGS]) == 0
    lines = {
        line.split()[0].rstrip("§"): line.split() for line in capsys.readouterr().out.splitlines()
    }
    assert lines["protocol"][2:] == ["model", "human-other-image", "center-stare", "human"]
    assert lines["scanmatch_duration"][1] == lines["multimatch_duration"][1] == "–"
    assert "–" not in lines["scanmatch"]


def test_a_measure_is_marked_unless_people_beat_chance(study):
    evaluation = scored()
    assert "multimatch_duration" in evaluation.blunt_metrics  # the durations are random
    assert "scanmatch" not in evaluation.blunt_metrics
    observed, images = study[0], list(study[0])
    others = dict(zip(images, [observed[image] for image in images[3:] + images[:3]], strict=True))
    assert evaluation.references["human-other-image"].scores == by_hand(others, observed)


def test_missing_images_stop_unless_they_are_allowed(study):
    observed, predicted = study
    del predicted["02"]
    write_table("model.csv", predicted | {"spare": predicted["01"]})
    with pytest.raises(InputError, match="no scanpaths on 02; --allow-missing"):
        scored()
    evaluation = scored(allow_missing=True)
    assert evaluation.scores == by_hand(predicted, observed)
    assert (evaluation.missing, evaluation.references["human"].images) == (["02"], 5)
    assert "images without ground truth in its file: 1" in evaluation.remarks


def test_order_chooses_what_is_scored_and_never_the_history(study):
    write_table("gaze.csv", {image: [p[:3] for p in each] for image, each in study[0].items()})
    second, third, both = (
        scored("center-fitted+saccades", order=order, metrics="next_nss")["next_nss"]
        for order in ("2", "3", None)
    )
    assert both == pytest.approx((second + third) / 2)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate model.csv --time 0-500", "--time goes with maps"),
        ("evaluate model.csv --weight duration", "--weight goes with maps"),
        ("evaluate model.csv --observer-groups a=1,2,b=3,4", "--observer-groups goes with maps"),
        ("evaluate model.csv --fit", "--fit goes with maps"),
        ("evaluate model.csv --protocol mit", "for scanpaths use one of chen2021"),
        ("evaluate maps --protocol scandiff", "scores scanpaths"),
        ("evaluate maps --scanpath-size 3x3", "go with a file of scanpaths"),
        ("evaluate model.csv --metrics nss", "not a metric for scanpaths"),
        ("evaluate model.csv --metrics next_nss", "allow none of next_nss"),
        ("evaluate model.csv --scanpath-size 20x20", "lies outside the 20×20 pixels"),
        ("evaluate maps --ig-baseline model.csv", "baseline"),
        ("evaluate model.csv maps --repeats Ours=m*", "all be maps, or all be scanpaths"),
        ("evaluate model.csv+saccades", "follows a method of maps"),
        ("evaluate human+saccades", "follows a method of maps"),
        ("evaluate absent.csv", "no such file"),
        ("explain model.csv --metric nss --value 1.0", "explain takes folders of maps"),
    ],
)
def test_what_cannot_work_is_refused_in_one_line(command, message, capsys):
    assert main([*command.split(), *FLAGS]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_ground_truth_without_order_is_refused(study):
    write_table("gaze.csv", None, "image,x,y", [[r[0], *r[3:5]] for r in rows_of(study[0])])
    with pytest.raises(InputError, match="needs observers' scanpaths"):
        scored()


def test_a_model_that_stares_is_not_taken_for_gaze_samples(study):
    rows = [[image, observer, 30, 20] for image, observer, *_ in rows_of(study[1])]
    write_table("model.csv", None, "image,observer,x,y", rows)
    with pytest.raises(InputError, match="number them in a column called order"):
        scored()


@pytest.mark.parametrize(
    ("result", "lengths"),
    [([(3, 4), (5, 6)], [2]), (np.full((4, 3, 2), 9), [3] * 4), ([[(3, 4)], [(5, 6)] * 2], [1, 2])],
)
def test_a_function_returns_one_scanpath_or_several(result, lengths):
    assert np.unique(as_gaze(result, (20, 20)).observers, return_counts=True)[1].tolist() == lengths


@pytest.mark.parametrize(
    "result", [None, [], np.ones((20, 20)), [(0.2, 0.3)], [(3, 4, 0.25)], [(3, np.nan)], [3, 4]]
)
def test_what_is_no_scanpath_is_refused(result):
    with pytest.raises(InputError):
        as_gaze(result, (20, 20))


def test_scanpaths_are_not_predicted_as_maps():
    method = salbench.method(returns="scanpaths")(lambda image: [(1, 2)])
    with pytest.raises(InputError, match="only `run` takes"):
        salbench.predict(method, np.zeros((8, 8, 3), np.uint8))


def test_osie_keeps_its_fractions_for_scanpaths(data_dir):
    dataset = open_standard("osie", data_dir)
    name = dataset.names[0]
    exact, rounded = Observed(dataset, None)(name).points, dataset.read_gaze()[name].points
    assert (exact % 1).any()
    assert np.array_equal(np.floor(exact + 0.5), rounded)


def test_scores_over_fewer_images_and_second_viewings_are_remarked(study):
    observed, predicted = study
    write_table("model.csv", predicted | {"00": [path[:2] for path in predicted["00"]]})
    rows = [[image, who % 2, order, x, y, who] for image, who, order, x, y, _ in rows_of(observed)]
    write_table("gaze.csv", None, "image,observer,order,x,y,trial", rows)
    remarks = " ".join(scored().remarks)
    assert "a score is undefined: 1 (multimatch_vector" in remarks
    assert "saw an image twice" in remarks


def test_the_examples_of_the_manual():
    Path("gaze.py").write_text("\n".join(blocks("scanpaths.md", "python")))
    methods = ["gaze.py:wander", "gaze.py:nearby"]
    results, _ = computed(methods=methods, metrics=["stde", "next_ig"])
    assert results.score("gaze-scanpaths", "nearby", "next_ig") > 0
    assert "nearby: each sample's first fixation is" in Path("out/tables/main.md").read_text()
    assert results.score("gaze-scanpaths", "wander", "stde") < results.score(
        "gaze-scanpaths", "human", "stde"
    )


def test_a_model_that_remembers_its_calls_is_stopped():
    def remembering(image):
        values = np.ones(image.shape[:2])

        def density(history):
            x, y = history[-1].astype(int)
            values[y, x] = 0
            return ModelDensity(values)

        return density

    declared = {"returns": "next-fixation"}
    predictor = Predictor("it", lambda: from_function("it", remembering, {}, declared, "scanpaths"))
    dataset = open_own("gaze", TruthOptions(**TRUTH))
    method = UsersMethod(predictor, dataset.images, Observed(dataset, None))
    with pytest.raises(MethodError, match="two densities for one history"):
        method.measure("00", open_truth(dataset)("00"), [Measurement(CHEN, MetricChoice())])


def test_a_file_of_groups_serves_the_maps_and_the_scanpaths():
    Path("kinds.csv").write_text("image,kind\n00,a\n01,a\n02,b\n03,b")
    report = {"formats": [], "groups": {"file": "kinds.csv"}}
    salbench.evaluate(
        ["maps", "model.csv"], out="out", report=report, metrics=["nss", "stde"], **TRUTH
    )
    assert Path("out/tables/groups-kind-gaze.md").exists()
    assert Path("out/tables/groups-kind-gaze-scanpaths.md").exists()
