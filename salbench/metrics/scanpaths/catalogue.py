"""The metrics of scanpaths: names and meanings."""

from functools import partial

from salbench.metrics.definitions import NOT_NEGATIVE, UNBOUNDED, Metric

_scanpath = partial(Metric, kinds=("scanpaths",))
# Another seed moves a model's samples, so `compare` allows these more than it allows a map.
_similarity = partial(_scanpath, tolerance=0.01)
_distance = partial(_scanpath, higher_is_better=False, bounds=NOT_NEGATIVE)
_unbounded = partial(_scanpath, bounds=UNBOUNDED, tolerance=0.02)

_OF_PAIRS = ("pairing", "samples", "score_first_fixations")
_OF_PADDED_PAIRS = (*_OF_PAIRS, "short_scanpaths", "frame")
_OF_SCANMATCH = (*_OF_PADDED_PAIRS, "scanmatch_grid", "scanmatch_threshold")
_OF_THE_NEXT_FIXATION = ("score_first_fixations", "weigh_by_fixations")


def _multimatch(aspect: str, description: str, symbol: str) -> Metric:
    return _similarity(
        f"MultiMatch {aspect}", description, symbol=f"MM-{symbol}", depends_on=_OF_PADDED_PAIRS
    )


_SIMILARITIES: dict[str, Metric] = {
    "multimatch_vector": _multimatch("vector", "likeness of aligned saccades as vectors", "vec"),
    "multimatch_direction": _multimatch("direction", "likeness of their directions", "dir"),
    "multimatch_length": _multimatch("length", "likeness of their lengths", "len"),
    "multimatch_position": _multimatch("position", "nearness of their starting fixations", "pos"),
    "multimatch_duration": _multimatch("duration", "likeness of those fixations' durations", "dur"),
    "scanmatch": _similarity(
        "ScanMatch",
        "best alignment of the fixated cells of a grid, with more for nearer cells",
        symbol="SM",
        depends_on=_OF_SCANMATCH,
    ),
    "scanmatch_duration": _similarity(
        "ScanMatch duration",
        "ScanMatch, with each cell repeated for as long as it is fixated",
        symbol="SM-dur",
        depends_on=(*_OF_SCANMATCH, "scanmatch_milliseconds"),
    ),
    "edit_distance": _distance(
        "Edit distance",
        "Levenshtein distance between the fixated cells of a grid",
        tolerance=0.1,
        digits=2,
        symbol="SED",
        depends_on=(*_OF_PAIRS, "edit_grid"),
    ),
    "stde": _similarity(
        "STDE",
        "scaled time-delay embedding: nearness of each run of fixations to an observed run",
        depends_on=_OF_PAIRS,
    ),
    "dtw": _distance(
        "DTW",
        "dynamic time warping: summed pixels between aligned fixations",
        tolerance=25,
        digits=0,
        depends_on=_OF_PAIRS,
    ),
    "sequence_score": _similarity(
        "Sequence score",
        "longest common subsequence of the fixated clusters, over the longer length",
        symbol="SS",
        depends_on=(*_OF_PADDED_PAIRS, "longest_sequence"),
    ),
}

_NEXT_FIXATION: dict[str, Metric] = {
    "next_log_likelihood": _unbounded(
        "Next log-likelihood",
        "bits per fixation over a uniform density, given the fixations before it",
        symbol="LL",
        depends_on=_OF_THE_NEXT_FIXATION,
    ),
    "next_ig": _unbounded(
        "Next IG",
        "bits per fixation over the fitted centre bias, given the fixations before it",
        symbol="IG",
        depends_on=_OF_THE_NEXT_FIXATION,
    ),
    "next_auc": _scanpath(
        "Next AUC",
        "share of the pixels that each fixation outranks in its own density",
        symbol="AUC",
        depends_on=_OF_THE_NEXT_FIXATION,
    ),
    "next_nss": _unbounded(
        "Next NSS",
        "z-score of each fixation in its own density",
        symbol="NSS",
        depends_on=_OF_THE_NEXT_FIXATION,
    ),
}

SCANPATH_METRICS = _SIMILARITIES | _NEXT_FIXATION
SIMILARITIES = tuple(_SIMILARITIES)  # they compare two scanpaths
NEXT_FIXATION_METRICS = tuple(_NEXT_FIXATION)  # they need a density for each fixation
DURATION_METRICS = ("multimatch_duration", "scanmatch_duration")
