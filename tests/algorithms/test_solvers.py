"""Our own quick versions of standard algorithms, against the libraries that they replace."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from skimage import data
from sklearn.svm import SVC

from salbench.algorithms.method import built_in
from salbench.algorithms.parts import svm
from salbench.algorithms.parts.filters.resampling import thumbnails
from salbench.algorithms.parts.propagation.graphs import components
from salbench.algorithms.parts.regions.clustering import k_means
from salbench.algorithms.parts.regions.graph_cut import pixel_graph
from salbench.algorithms.parts.regions.pseudoflow import best_set, network
from salbench.compiling import aligned_zeros

generators = st.integers(0, 2**32).map(np.random.default_rng)


def pymaxflow_cut(first, second, capacities, gains):
    flow = pytest.importorskip("maxflow", reason="it has no wheel for this platform").GraphFloat()
    nodes = flow.add_nodes(len(gains))
    flow.add_edges(first, second, capacities, capacities)
    flow.add_grid_tedges(nodes, 0, gains)
    flow.maxflow()
    return flow.get_grid_segments(nodes)


@given(generators, st.integers(2, 200), st.integers(1, 5), st.floats(-1, 1), st.booleans())
def test_the_cut_of_any_graph_is_as_good_as_pymaxflows(rng, count, density, lean, with_ties):
    first = rng.integers(0, count, density * count)
    second = (first + rng.integers(1, count, len(first))) % count
    capacities, gains = rng.exponential(1 / density, len(first)), rng.normal(lean, 1, count)
    if with_ties:
        capacities, gains = capacities.round(), gains.round()

    def worth(inside):
        return gains[inside].sum() - capacities[inside[first] != inside[second]].sum()

    ours = best_set(network(count, first, second, capacities), gains)
    assert worth(ours) == pytest.approx(worth(pymaxflow_cut(first, second, capacities, gains)))


def test_the_cut_of_a_photo_is_pymaxflows():
    image = data.astronaut()[::4, ::4].copy()
    graph = pixel_graph(image).network
    tails = np.repeat(np.arange(len(graph.starts) - 1), np.diff(graph.starts))
    once = tails < graph.heads
    gains = image[..., 0].ravel() / 127.5 - 1
    theirs = pymaxflow_cut(tails[once], graph.heads[once], graph.capacities[once], gains)
    assert 0.1 < theirs.mean() < 0.9
    assert np.array_equal(best_set(graph, gains), theirs)


@pytest.mark.parametrize("merges", [1, 2])
def test_merging_pixels_keeps_the_capacity_between_their_groups(merges):
    image = data.astronaut()[100:130, 200:240].copy()
    fine, coarse = pixel_graph(image).network, pixel_graph(image, merges=merges)
    groups, count = coarse.nodes.ravel(), coarse.nodes.max() + 1
    expected, actual = np.zeros((2, count, count))
    np.add.at(expected, (groups.repeat(np.diff(fine.starts)), groups[fine.heads]), fine.capacities)
    np.fill_diagonal(expected, 0)
    starts, heads, _, capacities = coarse.network
    actual[np.arange(count).repeat(np.diff(starts)), heads] = capacities
    np.testing.assert_allclose(actual, expected, rtol=1e-5)


@given(generators, st.integers(2, 150), st.sampled_from([0.01, 1, 10]), st.booleans())
def test_the_svm_decides_as_libsvm_does(rng, count, scale, radial):
    points = rng.normal(0, 1, (count, 4))
    truth = np.where(points[:, 0] + rng.normal(0, 0.7, count) > 0.3, 1, -1)
    truth[:2] = 1, -1
    gram = scale * (np.exp(-cdist(points, points, "sqeuclidean")) if radial else points @ points.T)
    weights, bias = svm.train(gram, truth)
    theirs = SVC(kernel="precomputed", tol=1e-6).fit(gram, truth).decision_function(gram)
    assert gram @ weights + bias == pytest.approx(theirs, abs=0.02, rel=0.01)


@given(generators, st.integers(1, 200), st.integers(1, 200), st.integers(1, 70))
def test_thumbnails_are_pillows(rng, height, width, side):
    image = rng.integers(0, 256, (height, width, 3), np.uint8)
    # Pass by pass, since their order differs between versions of Pillow.
    is_tall = height > side and height - side > 2 * (width - side)
    theirs = Image.fromarray(image)
    for size in (width, side) if is_tall else (side, height), (side, side):
        theirs = theirs.resize(size, Image.Resampling.BILINEAR)
    assert np.array_equal(next(thumbnails(image, [side])), theirs)


@given(generators, st.integers(2, 12))
def test_k_means_is_opencvs(rng, count):
    points, starts = rng.random((80, 3), np.float32), rng.random((count, 3)) * 1.5
    nearest = cdist(points, starts).argmin(axis=1, keepdims=True).astype(np.int32)
    stop = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 100, 0.01)
    _, theirs, _ = cv2.kmeans(points, count, nearest, stop, 1, cv2.KMEANS_USE_INITIAL_LABELS)
    assert np.array_equal(k_means(points, starts, tolerance=0.01), theirs.ravel())


@given(generators, st.integers(1, 40))
def test_components_are_scipys(rng, count):
    links = np.triu(rng.random((count, count)) < 2 / count, 1)
    links |= links.T
    assert np.array_equal(components(links), connected_components(links)[1])


def test_aligned_zeros_start_on_a_cache_line():
    for length in range(1, 9):
        array = aligned_zeros((3, length), np.int16)
        assert (array.ctypes.data % 64, array.shape, array.any()) == (0, (3, length), False)


def test_a_second_process_loads_the_kernels_from_disk():
    image = np.random.default_rng(0).integers(0, 256, (70, 90, 3), np.uint8)
    expected = built_in("zhai2021", {})(image).sum()
    program = (
        "import numpy as np; from salbench.algorithms.method import built_in;"
        "image = np.random.default_rng(0).integers(0, 256, (70, 90, 3), np.uint8);"
        "print(built_in('zhai2021', {})(image).sum())"
    )
    environment = os.environ | {"NUMBA_DEBUG_CACHE": "1"}
    output = subprocess.check_output([sys.executable, "-c", program], text=True, env=environment)
    assert float(output.splitlines()[-1]) == pytest.approx(expected)
    assert "data loaded" in output
    assert "data saved" not in output
