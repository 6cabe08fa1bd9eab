"""Which of our metrics a label in a paper's table may mean."""

import re
from functools import cache, lru_cache
from unicodedata import normalize

from salbench.evaluation.published.markup import plain_latex
from salbench.metrics.catalogue import METRICS
from salbench.metrics.definitions import Kind

# The patterns apply to `label_key`. These are the scores that need a threshold.
_SCORES = {
    "f": r"f(?:b|beta|m|measure|score|bmeasure|betameasure|bscore)?",
    "e": r"e(?:m|xi|phi|measure)?",
    "iou": r"iou|jaccard",
    "dice": r"dice?|dsc",
    "precision": r"p|pre|prec|precision",
    "recall": r"r|rec|recall|sen|sensitivity",
    "specificity": r"spe|spec|specificity",
    "accuracy": r"acc|accuracy",
}
# A word before or after the score, and the thresholds that it may mean.
_THRESHOLDS = {
    r"max|mx|x|maximum|maximal|best": ("max",),
    r"adaptive|adapt|adp|ada|ad": ("adaptive",),
    # Many papers call the mean over the images, each at its adaptive threshold, a mean F.
    r"mean|mn": ("mean", "adaptive", "half"),
    r"avg|ave|aver|average": ("adaptive", "mean", "half"),
}
_BARE = {
    "f": ("max_f", "adaptive_f", "mean_f", "weighted_f", "oracle_f"),
    "e": ("adaptive_e", "mean_e", "max_e"),
    "iou": ("iou", "max_iou", "mean_iou", "adaptive_iou"),
    "dice": ("dice", "max_dice", "mean_dice", "adaptive_dice"),
}
_F = f"(?:{_SCORES['f']})"
_E = f"(?:{_SCORES['e']})"
_WEIGHTED = "(?:w|omega|weighted|wt)"
_OTHERS: dict[Kind, dict[str, tuple[str, ...]]] = {
    "objects": {
        r"m|mae|meanabsoluteerror|epsilon": ("mae",),
        r"s(?:m|a|alpha|lambda|measure|score)?|structuremeasure": ("s_measure",),
        rf"{_WEIGHTED}{_F}|{_F}{_WEIGHTED}|f{_WEIGHTED}(?:b|beta|m)": ("weighted_f",),
        rf"(?:relax|relaxed)(?:boundary)?{_F}b?|fbetab|fbbeta": ("relaxed_f",),
        # An m may be a mean or a maximum.
        rf"m{_F}|f(?:b|beta)m|fm(?:b|beta)": ("adaptive_f", "mean_f", "max_f"),
        rf"m{_E}|e(?:xi|phi)m|em(?:xi|phi)": ("mean_e", "adaptive_e", "max_e"),
        # An a is adaptive only after F or E: AP is average precision, and PA is pixel accuracy.
        rf"{_F}a|fa(?:b|beta|m)": ("adaptive_f",),
        rf"{_E}a|ea(?:xi|phi|m)": ("adaptive_e",),
        r"miou": ("mean_iou", "iou", "adaptive_iou"),
        r"mdice?": ("mean_dice", "dice", "adaptive_dice"),
        rf"iou(?:at)?(?:max{_F}|{_F}max)": ("iou_at_max_f",),
        r"ods|odsf": ("max_f",),
        r"ois|oisf": ("oracle_f",),
        r"f1|f1score": _BARE["dice"],
        # F1 is Dice, but some papers print it for their usual F.
        r"maxf1(?:score)?|f1max": ("max_dice", "max_f"),
        r"biou": ("boundary_iou",),
        r"hcegamma": ("hce",),
        r"jmean|meanj": ("davis_j",),
        r"jf|jfmean": ("davis_jf",),
    },
    "fixations": {
        r"auc|roc|aucroc|auroc": ("auc_judd", "auc", "auc_borji", "sauc", "auc_density"),
        r"aucj|jauc|juddauc": ("auc_judd",),
        r"aucb|bauc|borjiauc": ("auc_borji",),
        r"aucs|shauc|aucshuff|aucshuffled?": ("sauc",),
        r"kld|kldiv|kldivergence|dkl": ("kl",),
        r"similarity|s": ("sim",),
        r"lcc|pcc|correlation": ("cc",),
        r"infogain|informationgain": ("ig", "log_likelihood"),
        r"ll": ("log_likelihood",),
    },
}
_GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "ε": "epsilon", "λ": "lambda", "ξ": "xi"}
_GREEK |= {"φ": "phi", "ω": "omega"}


def candidates(label: str, kind: Kind) -> list[str]:
    """Return the metrics that a printed label may mean, the likeliest first; none if unknown.

    A metric's exact name, such as `mean_f`, means that metric alone.
    """
    if label in METRICS and kind in METRICS[label].kinds:
        return [label]
    key = label_key(label)
    names = [
        name
        for pattern, meanings in _OTHERS.get(kind, {}).items()
        if re.fullmatch(pattern, key)
        for name in meanings
    ]
    names = names or _thresholded(key)
    names += [name for name, keys in _our_keys().items() if key in keys]
    known = (name for name in dict.fromkeys(names) if name in METRICS)
    return [name for name in known if kind in METRICS[name].kinds]


@lru_cache(maxsize=4096)
def is_label(text: str) -> bool:
    """Return whether a text may mean any metric, of either kind."""
    return any(candidates(text, kind) for kind in _OTHERS)


def label_key(label: str) -> str:
    """Return a label's letters and digits, so that `$F_\\beta\\uparrow$` and `Fβ` are one."""
    text = normalize("NFKC", plain_latex(label)).casefold().translate(str.maketrans(_GREEK))
    # A citation, a unit or a parameter's usual value does not change which metric is meant.
    text = re.sub(r"\[[\d,\s]+\]|\((?:in )?%\)|\(beta2 ?= ?0?\.3\)", "", text)
    return re.sub(r"[\W_]", "", text)


@cache
def _our_keys() -> dict[str, set[str]]:
    return {name: {label_key(name), label_key(metric.label)} for name, metric in METRICS.items()}


def _thresholded(key: str) -> list[str]:
    """Return the meanings of a score such as F, alone or with a word for its threshold."""
    for score, spelling in _SCORES.items():
        if re.fullmatch(spelling, key):
            return list(_BARE.get(score, (f"adaptive_{score}", score, f"mean_{score}")))
        for word, thresholds in _THRESHOLDS.items():
            # In LaTeX the word may be a superscript that comes before the subscript.
            between = rf"{score}(?:{word})(?:b|beta|xi|phi|m)"
            if re.fullmatch(rf"(?:{word})(?:{spelling})|(?:{spelling})(?:{word})|{between}", key):
                return [score if each == "half" else f"{each}_{score}" for each in thresholds]
    return []
