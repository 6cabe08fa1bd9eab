"""Two methods are paired only on the images where both have a score."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import salbench
from salbench.metrics.sequences import by_sequence
from salbench.metrics.statistics import weighted_contributions
from salbench.runs.results import Cell
from salbench.runs.shared_images import ImageScores, on_shared_images
from tests.promises.gaze_study import IMAGES, make_study, write_table
from tests.promises.test_scanpaths_agree import PATHS, stored

METRIC = "multimatch_position"
CLIPS = np.array([0, 0, 0, 0, 1, 1, 2, 2])
PLACES = st.sets(st.integers(0, len(CLIPS) - 1), max_size=2)


@given(st.lists(PLACES, min_size=3, max_size=3), st.booleans())
def test_the_means_are_those_of_the_shared_images_alone(unscored, is_by_sequence):
    own = np.random.default_rng(0).random((3, len(CLIPS)))
    places = np.arange(len(CLIPS))
    scores = []
    for values, lacking in zip(own, map(sorted, unscored), strict=True):
        weights = by_sequence(~np.isin(places, lacking), CLIPS if is_by_sequence else None)
        scores.append(ImageScores(weighted_contributions(values, weights), lacking))
    images = [f"{clip}/{place}" for place, clip in enumerate(CLIPS)]
    row, single = on_shared_images(scores[:2], scores[2:], images, is_by_sequence=is_by_sequence)

    is_shared = ~np.isin(places, list(set.union(*unscored)))
    units = CLIPS if is_by_sequence else places
    means = [own[:, is_shared & (units == unit)].mean(axis=1) for unit in set(units[is_shared])]
    expected = np.mean(means, axis=0)
    assert row.values.mean() == pytest.approx(expected[:2].mean())
    assert single.values.mean() == pytest.approx(expected[2])
    assert row.unscored == single.unscored == places[~is_shared].tolist()


def test_a_model_gains_and_loses_nothing_by_having_no_score_on_hard_images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, predicted = make_study()
    hard, easy = IMAGES[:3], IMAGES[3:]
    predicted |= {image: [path[::-1] for path in predicted[image]] for image in hard}
    write_table("model.csv", predicted)
    for name, cut in (("short.csv", hard), ("rest.csv", easy)):
        write_table(name, predicted | {i: [path[:2] for path in predicted[i]] for i in cut})
    results = stored("model.csv", "short.csv", "rest.csv", out="run2", metrics=METRIC)
    model, short, rest = (Cell(PATHS, name, "chen2021") for name in ("model", "short", "rest"))

    assert results.score(PATHS, "short", METRIC) > results.score(PATHS, "model", METRIC) + 0.03
    for pair in ((model, short), (short, model)):
        assert results.differences(*pair, METRIC).values == pytest.approx([0, 0, 0])
    assert np.isnan(results.differences(short, rest, METRIC).margin())  # they share no image
    assert "ahead of the runner-up" not in Path("run2/tables/main.md").read_text()
    pairs = ["short:model", "model:short", "short:rest"]
    changes = salbench.compare("run2", "run2", methods=pairs).changes
    verdicts = [change.metrics[0].judgement.verdict for change in changes]
    assert verdicts == ["same", "same", "inconclusive"]

    Path("short.csv").replace("model.csv")
    stored("model.csv", out="run1", metrics=METRIC)
    history = salbench.history(["run1", "run2"])
    assert not history.losses
    assert {track.title for track in history.tracks} == {"model", "short", "rest"}
