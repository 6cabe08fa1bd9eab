"""Training and prediction, on a tiny random backbone."""

from pkgutil import resolve_name

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import salbench
from salbench.algorithms import learned
from salbench.errors import InputError
from salbench.neural import backbone, dinov2, training
from salbench.neural.catalogue import HEADS, METHODS
from salbench.prediction.declarations import ATTRIBUTE


def scene(seed):
    """A red square on noise, fixated at its centre. Odd seeds give portraits."""
    rng = np.random.default_rng(seed)
    shape = (80, 60) if seed % 2 else (60, 80)
    top, left = (rng.integers(side - 24) for side in shape)
    mask = np.zeros(shape, np.uint8)
    mask[top : top + 24, left : left + 24] = 255
    photo = rng.integers(0, 80, (*shape, 3), dtype=np.uint8)
    photo[mask > 0, 0] = 250
    return learned.Example(lambda: photo, lambda: np.array([[left + 12, top + 12]]), lambda: mask)


def train(kind, count, epochs, seed=0):
    trainer = resolve_name(HEADS[f"dinov2-{kind}"].trainer)
    return trainer([scene(n) for n in range(count)], np.random.default_rng(seed), epochs)


@pytest.fixture(scope="module")
def heads(tiny_backbone, tmp_path_factory):
    files = {kind: tmp_path_factory.mktemp(kind) / "head.npz" for kind in ("objects", "fixations")}
    for kind, file in files.items():
        learned.save(file, train(kind, 24, epochs=6), {})
    return {kind: str(file) for kind, file in files.items()}


@pytest.mark.parametrize("seed", [100, 101])
def test_the_object_head_learns_to_find_an_unseen_object(heads, seed):
    saliency = salbench.predict("dinov2", scene(seed).photo(), head=heads["objects"])
    assert np.abs(saliency - scene(seed).mask() / 255).mean() < 0.03  # a black map has 0.12


@pytest.mark.parametrize("seed", [100, 101])
def test_the_fixation_head_learns_where_people_look(heads, seed):
    photo = scene(seed).photo()
    saliency = salbench.predict("dinov2", photo, kind="fixations", head=heads["fixations"])
    y, x = np.unravel_index(saliency.argmax(), saliency.shape)
    assert np.hypot(*(scene(seed).fixations()[0] - (x, y))) < 10


def test_the_density_sums_to_one_and_mirrors_with_the_image(heads):
    model, photo = (
        dinov2.Fixations(heads["fixations"]),
        scene(100).photo().repeat(7, 0).repeat(7, 1),
    )
    density = np.exp(model(photo))
    assert density.sum() == pytest.approx(1, abs=1e-5)
    assert np.exp(model(photo[:, ::-1]))[:, ::-1] == pytest.approx(density, abs=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (16, 12)])
@pytest.mark.parametrize("kind", ["objects", "fixations"])
def test_any_shape_of_image_gets_a_map(heads, kind, shape):
    image = np.zeros((*shape, 3), np.uint8)
    assert salbench.predict("dinov2", image, kind=kind, head=heads[kind]).shape == shape


def test_the_seed_alone_decides_a_head(tiny_backbone):
    first, other = train("fixations", 2, 1), train("fixations", 2, 1, seed=1)
    with torch.random.fork_rng():
        torch.manual_seed(5)
        again = train("fixations", 2, 1)
    assert all(np.array_equal(first[name], again[name]) for name in first)
    assert not all(np.array_equal(first[name], other[name]) for name in first)


def test_the_callers_generator_and_terminal_are_left_alone(heads, capfd):
    before = torch.get_rng_state()
    train("objects", 1, 1)
    dinov2.Objects(heads["objects"])(scene(0).photo())
    assert torch.equal(torch.get_rng_state(), before)
    assert capfd.readouterr() == ("", "")


def test_a_large_data_set_is_sampled(tiny_backbone, monkeypatch):
    monkeypatch.setattr(training, "MOST_VIEWS", 4)
    read = []
    examples = [
        learned.Example(lambda n=n: read.append(n) or scene(n).photo(), scene(n).fixations)
        for n in range(40)
    ]
    training.train_fixations(examples, np.random.default_rng(0), epochs=1)
    assert len(read) == len(set(read)) == 4
    assert max(read) >= 4


def test_a_file_that_is_not_this_head_is_named(heads, tmp_path):
    (tmp_path / "text.npz").write_text("not an archive")
    np.save(tmp_path / "array.npy", np.zeros(3))
    for file in (heads["fixations"], tmp_path / "text.npz", tmp_path / "array.npy"):
        with pytest.raises(InputError, match="not one of dinov2's heads for objects"):
            dinov2.Objects(file)


@given(st.integers(1, 300), st.integers(1, 300))
def test_an_image_is_resized_to_whole_patches_and_keeps_its_orientation(height, width):
    _, *sides, _ = backbone.fit_to_grid(np.zeros((height, width, 3), np.uint8), 768).shape
    rows, columns = np.divide(sides, backbone.PATCH)
    assert (rows, columns) in [(24, 32), (28, 28), (32, 24)]
    assert (rows - columns) * (height - width) >= 0


@pytest.mark.parametrize("use", METHODS["dinov2"].kinds.values())
def test_the_catalogue_repeats_what_each_class_says(use):
    target = resolve_name(use.function)
    assert getattr(target, ATTRIBUTE, {}) == use.declarations
    assert target.__init__.__defaults__ == tuple(use.parameters.values())
