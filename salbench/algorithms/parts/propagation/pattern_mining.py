"""Association rules that tell one class of samples from the rest.

A sample is a row of word counts below 256. Its items are the pairs (word, count) with a count
above zero, each written as word·256 + count. A rule is a row of items, padded by repeating one.
"""

import math
from collections.abc import Iterator

import numpy as np

SHORTEST_RULE, LONGEST_RULE = 2, 5
CONFIDENCE = 0.9


def mine_rules(samples: np.ndarray, positive: np.ndarray, support: int) -> np.ndarray:
    """Return the sets of items that at least `support` samples hold, 90 % of them positive."""
    least_hits = math.ceil(CONFIDENCE * support)
    items, hits = np.unique(_items(samples[positive]), return_counts=True)
    items = items[hits >= least_hits]
    in_favour, against = (_bits(samples[side], items) for side in (positive, ~positive))
    rules = []
    for bodies, hits in _frequent_sets(in_favour, least_hits):
        holders = hits + _ones(_common(against, bodies))
        chosen = bodies[:, (holders >= support) & (hits >= CONFIDENCE * holders)]
        rules.append(chosen[np.minimum(np.arange(LONGEST_RULE), len(chosen) - 1)])
    return items.take(np.hstack(rules)).T


def matches(samples: np.ndarray, rules: np.ndarray) -> np.ndarray:
    """Return which samples hold every item of some rule."""
    items = np.unique(_items(samples))
    index = np.full(samples.shape[1] * 256, len(items))
    index[items] = np.arange(len(items))
    # The extra column is for the items that no sample holds.
    bits = np.pad(_bits(samples, items), ((0, 0), (0, 1)))
    any_rule = np.bitwise_or.reduce(_common(bits, index.take(rules.T)), axis=1)
    return np.unpackbits(any_rule.view(np.uint8), count=len(samples)).astype(bool)


def _frequent_sets(bits: np.ndarray, least: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield, for each length of rule, the (length, n) sets that `least` samples hold.

    The number of samples that hold each set comes with them.

    A longer set is the union of two that differ only in their last item (Agrawal's Apriori).
    """
    bodies = np.arange(bits.shape[1])[None]
    families = np.zeros(bits.shape[1], int)  # equal for the sets that differ only so
    for _ in range(SHORTEST_RULE, LONGEST_RULE + 1):
        own = np.arange(len(families))
        ends = np.bincount(families).cumsum().take(families)
        later = ends - own - 1
        first = np.repeat(own, later)
        second = np.arange(len(first)) + (ends - later.cumsum()).take(first)
        bits = _common(bits, np.array([first, second]))
        hits = _ones(bits)
        kept = np.flatnonzero(hits >= least)
        families, bits = first.take(kept), bits.take(kept, axis=1)
        bodies = np.vstack([bodies.take(families, axis=1), bodies[-1].take(second.take(kept))])
        yield bodies, hits.take(kept)


def _items(samples: np.ndarray) -> np.ndarray:
    """Return the items of all the samples together."""
    places = np.flatnonzero(samples > 0)
    return places % samples.shape[1] * 256 + samples.take(places)


def _bits(samples: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Return a column of 64-bit integers for each item, with a bit for each sample that has it."""
    words, counts = np.divmod(items, 256)
    holds = np.zeros((len(items), len(samples) + -len(samples) % 64), bool)
    holds[:, : len(samples)] = samples.T[words] == counts.astype(np.uint8)[:, None]
    return np.packbits(holds, axis=1).view(np.uint64).T.copy()


def _common(bits: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """Return the bits that the columns of each set share."""
    common = bits.take(sets[0], axis=1)
    for members in sets[1:]:
        common &= bits.take(members, axis=1)
    return common


def _ones(bits: np.ndarray) -> np.ndarray:
    return np.bitwise_count(bits).sum(axis=0, dtype=np.int32)
