"""Small pictures of where each method loses most bits against `human`, for the results."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from salbench.cache.store import Store
from salbench.evaluation.densities.losses import lost_bits, thumbnail
from salbench.evaluation.densities.models import restore_fit, restore_human
from salbench.evaluation.densities.names import HUMAN, REFERENCES
from salbench.evaluation.evaluation import Evaluation
from salbench.evaluation.request import LIKELIHOOD
from salbench.evaluation.truth import open_truth
from salbench.metrics import Fixations
from salbench.metrics.fixations.protocols import FixationProtocol
from salbench.pipeline.job_inputs import scored_maps
from salbench.pipeline.jobs.maps import open_maps
from salbench.pipeline.plan import Plan, job_name
from salbench.runs.estimates import Arrays
from salbench.threads import one_thread

_WORST = 5  # images of each method


def worst_losses(
    plan: Plan, store: Store, name: str, evaluations: Mapping[str, Evaluation]
) -> Arrays:
    """Return the pictures for one data set, under keys of the form DATASET/METHOD/IMAGE."""
    if HUMAN not in evaluations:
        return {}
    dataset, protocol = plan.datasets[name], evaluations[HUMAN].details.protocol
    assert isinstance(protocol, FixationProtocol)
    truth_of = open_truth(dataset.files)
    human = restore_human(store.outcome(job_name("fit", name, HUMAN))["values"])
    human_bits = evaluations[HUMAN].details.own()[LIKELIHOOD]

    pictures = {}
    with one_thread():
        for method in evaluations.keys() - REFERENCES.keys():
            saliency_of = _reader(plan, store, name, method)
            lost = human_bits - evaluations[method].details.own()[LIKELIHOOD]
            count = min(_WORST, np.isfinite(lost).sum())
            for index in np.argsort(-lost, kind="stable")[:count]:
                image = dataset.names[index]
                truth = truth_of(image)
                assert isinstance(truth, Fixations)
                bits = lost_bits(human.density(image, truth), saliency_of(image, truth), protocol)
                pictures[f"{name}/{method}/{image}"] = thumbnail(bits)
    return dict(sorted(pictures.items()))


def _reader(plan: Plan, store: Store, name: str, method: str) -> Callable[[str, Fixations], Any]:
    """Return a function that gives a method's map of an image as it was scored."""
    dataset = plan.datasets[name]
    base = dataset.request.fits.get(method, method)
    maps = open_maps(store, scored_maps(plan, name, base, dataset.shards)).maps
    if base == method:
        return maps.read
    return restore_fit(store.outcome(job_name("fit", name, method))["values"], maps).density
