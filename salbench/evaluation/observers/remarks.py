"""The sentences that say how groups were compared, and why a difference or a p is missing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from salbench.evaluation.observers.comparison import GroupDifference
from salbench.evaluation.observers.pair import Pair
from salbench.evaluation.observers.splits import holm
from salbench.evaluation.request import EXPLAINED
from salbench.metrics import METRICS
from salbench.metrics.fixations.by_observer import GRID_CELLS, ON_A_GRID, SUBSET_METRICS

_LEVEL = 0.05
_MANY_MORE = 1.1  # a ratio of two groups' fixations that is worth a remark
Groups = tuple[str, str]  # the names of a pair


def remarks_on(pairs: Mapping[Groups, Pair], differences: Sequence[GroupDifference]) -> list[str]:
    """Return the remarks on the whole comparison, and then those on each pair of groups."""
    remarks = list(_on_the_test(list(pairs.values()), differences))
    least_p = _least_p(pairs, differences)
    for groups, pair in pairs.items():
        own = [each for each in differences if (each.first, each.second) == groups]
        found = _on_a_pair(pair, own, least_p.get(groups, 0))
        remarks += [f"{' and '.join(groups)}: {remark}" for remark in found]
    return remarks


def _on_the_test(pairs: Sequence[Pair], differences: Sequence[GroupDifference]) -> Iterator[str]:
    tested = [each for each in differences if each.p is not None]
    if tested:
        yield "p: two-sided, from permuting the observers between the two groups, on these images."
        over_pairs = "corrected for the pairs of groups (Holm), but " if len(pairs) > 1 else ""
        yield f"It is {over_pairs}not corrected for the number of methods and metrics."
    if on_a_grid := _labels(each.metric for each in tested if each.metric in ON_A_GRID):
        yield f"The test of {on_a_grid} uses a grid of about {GRID_CELLS:,} cells."
    compared = dict.fromkeys(each.metric for each in differences if each.difference is not None)
    if untested := _labels(each for each in compared if each not in (*SUBSET_METRICS, EXPLAINED)):
        yield f"There is no test of {untested}."
    if pairs[0].opened.request.fitted_methods:
        yield "Fitted models learn from each group alone. Scores that rest on them have no test."
    if pairs[0].protocol.weigh_by_fixations:
        yield (
            "A score weighs each image by the group's own fixations, but a difference by those of "
            "both groups. So it may not equal the one score less the other."
        )


def _on_a_pair(pair: Pair, differences: Sequence[GroupDifference], least_p: float) -> Iterator[str]:
    shared, balanced, images = pair.is_shared.sum(), pair.is_balanced.sum(), len(pair.names)
    if not shared:
        yield "they saw no image in common, so there is no difference to test."
        return
    if shared < images:
        yield f"differences are over the {shared} of {images} images that both groups saw."
    metrics = dict.fromkeys(each.metric for each in differences)
    if "sauc" in metrics and not pair.saw_the_same_images:
        yield "shuffled AUC has no difference, since the groups' other images are not the same."
    if unreliable := _labels(filter(pair.has_too_many_false_alarms, metrics)):
        yield (
            f"{unreliable} has no p, because its test gives too many false alarms when some "
            "observers missed some images. Test log_likelihood instead."
        )

    affected = [_labels(filter(pair.depends_on_size, metrics))]
    affected.append("fitted models" if pair.opened.request.fitted_methods else "")
    if (what := " and of ".join(filter(None, affected))) and balanced < shared:
        reason = f"the scores of {what} depend on the number of observers"
        if pair.sizes[0] != pair.sizes[1]:
            yield f"{reason}, so they have no difference; --observers can make the sizes equal."
        else:
            yield f"{reason}, so they are compared on the {balanced} images that equally many saw."

    if affected[0] and pair.ratio_of_fixations > _MANY_MORE:
        yield (
            f"one group has {pair.ratio_of_fixations:.1f} times the other's fixations, which by "
            f"itself changes {affected[0]}; --order can make their numbers equal."
        )

    if min(pair.sizes) < 2:
        yield "a group of one observer cannot be tested."
    elif least_p >= _LEVEL:
        yield f"there are too few observers for any p under {_LEVEL}; the least is {least_p:.2g}."


def _least_p(
    pairs: Mapping[Groups, Pair], differences: Sequence[GroupDifference]
) -> dict[Groups, float]:
    """Return the smallest p that each tested pair could get, under any metric."""
    families: dict[str, dict[Groups, float]] = {}
    for each in differences:
        if each.p is not None:
            groups = each.first, each.second
            families.setdefault(each.metric, {})[groups] = 1 / len(pairs[groups].splits)
    least: dict[Groups, float] = {}
    for family in families.values():
        for groups, p in zip(family, holm(list(family.values())), strict=True):
            least[groups] = min(p, least.get(groups, 1))
    return least


def _labels(metrics: Iterable[str]) -> str:
    return ", ".join(METRICS[metric].label for metric in dict.fromkeys(metrics))
