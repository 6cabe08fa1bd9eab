import numpy as np
import pytest

from salbench.datasets.activation import Reading
from salbench.errors import InputError
from tests.datasets.files import folder, scores
from tests.metrics.scenes import mask, saliency

CHANCES = (saliency(0) + 1.0) / 257
LOGITS = np.log(CHANCES / (1 - CHANCES))
DENSITY = CHANCES / CHANCES.sum()


def test_logits_are_refused_and_the_advice_gives_the_clean_score(here):
    folder("masks", [mask(0)])
    folder("logits", [LOGITS], "{}.npy")
    with pytest.raises(InputError, match=r"0\.npy.*--activation sigmoid"):
        scores("logits", masks="masks")
    clean = scores(folder("clean", [CHANCES], "{}.npy"), masks="masks", metrics=["mae"])
    found = scores("logits", masks="masks", metrics=["mae"], activation="sigmoid")
    assert found == pytest.approx(clean)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, float])
def test_a_normalised_log_density_is_certain(dtype):
    read = Reading().apply(np.log(DENSITY).astype(dtype), "fixations")
    assert read.is_density
    np.testing.assert_allclose(read.values, DENSITY, rtol=0.01)


def test_another_negative_map_needs_an_option():
    shifted = np.log(DENSITY) - 900
    with pytest.raises(InputError, match="--activation exp"):
        Reading().apply(shifted, "fixations")
    np.testing.assert_allclose(Reading("exp").apply(shifted, "fixations").values, DENSITY)
    assert Reading("none").apply(shifted, "fixations").values is shifted


@pytest.mark.parametrize(("values", "kind"), [(CHANCES * 2 - 1, "objects"), (LOGITS, "fixations")])
def test_signed_maps_that_may_be_meant_pass(values, kind):
    assert Reading().apply(values, kind).values is values


def test_grey_levels_are_not_activated():
    with pytest.raises(InputError, match="leave it out"):
        Reading("sigmoid").apply(saliency(0), "objects")
