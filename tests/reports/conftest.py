"""Made-up results, in which every method's scores are known in advance."""

from dataclasses import dataclass, field
from zlib import crc32

import numpy as np
import pytest

from salbench.algorithms.catalogue import METHODS
from salbench.cache.files import digest_file
from salbench.datasets.images import write_map
from salbench.metrics import Density, Mask
from salbench.metrics.protocols import PROTOCOLS
from salbench.regression.baseline import Baseline
from salbench.runs import stored
from salbench.runs.record import DatasetRecord, MapSource, MethodRecord, RunRecord, Timing
from salbench.runs.results import Cell, Results
from salbench.runs.scored_pictures import ScoredTruth


@dataclass(frozen=True)
class MadeUpResults(Results):
    exhibits: dict = field(default_factory=dict)

    def photo(self, dataset, image):
        return np.full((30, 40, 3), (200, 119, 40), np.uint8)  # which a JPEG keeps exactly

    def scored_truth(self, dataset, image, protocol=None):
        record = self.record.datasets[dataset]
        box = np.pad(np.full((10, 20), 255, np.uint8), 10)
        truth = Mask(box) if record.kind == "objects" else Density(box)
        return ScoredTruth(truth, PROTOCOLS[protocol or record.protocols[0]])

    def fixations(self, dataset, image):
        return np.array([[0.25, 0.5], [0.8, 0.2]])

    def has_points(self, dataset):
        return self.record.datasets[dataset].kind == "fixations"

    def lost_bits(self, dataset, method):
        return dict.fromkeys(self.record.datasets[dataset].images, np.eye(6, 8, dtype=np.int8))

    def exhibit(self, name):
        return self.exhibits.get(name)


def made_up(
    folder, runs, *, images=12, means=None, datasets=None, methods=None, maps=True, **record
):
    """`runs` is data set -> methods. `means` fixes the score of a (data set, method, metric).

    `datasets` and `methods` override fields of their records. Other scores fall down the list.
    """
    names = [f"{number:04}" for number in range(images)]
    described, per_image, curves, timings = {}, {}, {}, []
    for dataset, listed in runs.items():
        kind, protocol = (
            ("fixations", "qian2013") if dataset == "toronto" else ("objects", "zhai2021")
        )
        fields = {"label": dataset.upper(), "kind": kind, "protocols": [protocol], "images": names}
        fields |= {"full_size": images, "images_digest": "1111aaaa", "truth_digest": "2222bbbb"}
        described[dataset] = DatasetRecord(**fields | (datasets or {}).get(dataset, {}))
        for place, method in enumerate(listed):
            rng = np.random.default_rng(crc32(f"{dataset}/{method}".encode()))
            for protocol in described[dataset].protocols:
                cell = Cell(dataset, method, protocol)
                per_image[cell] = {}
                for metric in PROTOCOLS[protocol].metrics:
                    usual = 0.1 + 0.02 * place if metric == "mae" else 0.85 - 0.02 * place
                    noise = rng.normal(0, 0.004 * (1 + place) ** 0.5, images)
                    mean = (means or {}).get((dataset, method, metric), usual)
                    per_image[cell][metric] = mean + noise - noise.mean()
                curves[cell] = _curves(place, kind)
            seconds = [0.01 * 1.5**place * wobble for wobble in (0.9, 1.0, 1.1)]
            timings.append(Timing(dataset=dataset, method=method, seconds=seconds, machine="CPU 1"))
            if maps:
                (folder / "maps" / dataset / method).mkdir(parents=True, exist_ok=True)
                for number, name in enumerate(names):
                    flat = np.full((30, 40), (10 * place + number) % 256, np.uint8)
                    write_map(folder / "maps" / dataset / method / f"{name}.png", flat)
    everyone = dict.fromkeys(method for listed in runs.values() for method in listed)
    defaults = {"command": "salbench run", "seed": 0, "machine": "CPU 1", "timings": timings}
    exhibits, attributes = record.pop("exhibits", {}), record.pop("attributes", {})
    run = RunRecord(
        **defaults | record,
        versions={"salbench": "0.1.0"},
        datasets=described,
        map_sources={name: dict.fromkeys(listed, MapSource()) for name, listed in runs.items()},
        methods={name: _method(name, (methods or {}).get(name, {})) for name in everyone},
    )
    own = {cell: {m: v.copy() for m, v in scores.items()} for cell, scores in per_image.items()}
    return MadeUpResults(folder, run, per_image, curves, exhibits, own=own, attributes=attributes)


def _curves(place, kind):
    x = np.linspace(1, 0, 256)
    roc = {"fpr": x, "tpr": x ** (0.2 + 0.03 * place)}
    if kind == "fixations":
        return roc
    precision = 0.25 + (0.7 - 0.02 * place) * (1 - x**4)
    f = 1.3 * precision * x / (0.3 * precision + x)
    return roc | {
        "threshold": np.arange(256.0),
        "recall": x,
        "precision": precision,
        "f": f,
        "e": f,
    }


def _method(name, overrides):
    fields = {"label": name, "base": name, "built_in": name in METHODS, "key": "3333cccc"}
    if name in METHODS:
        fields |= {"label": METHODS[name].label, "approximate": METHODS[name].approximate}
    elif name.startswith(("qian2013-", "zhai2021-")):
        base, variant = name.split("-", 1)
        changed = {"reading": variant} if variant == "corrected" else {"stage": variant}
        fields |= {"base": base, "built_in": True, "group": "stages", "changed": changed}
    return MethodRecord(**fields | overrides)


@pytest.fixture(scope="session")
def make_results():
    return made_up


@pytest.fixture(scope="session")
def make_gaze_results():
    def with_human_and_a_fit(folder):
        shares = {"mine": 0.2, "mine+fit": 0.4, "center-fitted": 0, "human": 1}
        results = made_up(folder, {"toronto": list(shares)})
        for method, share in shares.items():
            for scores in (results.per_image, results.own):
                cell = scores[Cell("toronto", method, "qian2013")]
                cell["ig_explained"] = share + np.linspace(-0.1, 0.1, 12)
                cell["log_likelihood"] = 2 * cell["ig_explained"]
        return results

    return with_human_and_a_fit


@pytest.fixture
def sides(make_results, tmp_path, monkeypatch):
    """Max F falls by 0.05, and MAE rises by 0.02. Max F's terms are not the images' own scores."""
    mine = Cell("sod", "mine", "zhai2021")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(Results, "scored_truth", MadeUpResults.scored_truth)
    for side, worse in (("base", 0), ("new", 1)):
        means = {("sod", "mine", "max_f"): 0.8 - 0.05 * worse}
        made = make_results(tmp_path / side, {"sod": ["mine", "gs"]}, means=means)
        made.own[mine]["max_f"] = 0.9 - worse * np.arange(12) / 100
        for scores in (made.own, made.per_image):
            scores[mine]["mae"] = 0.1 + worse * np.linspace(0.03, 0.01, 12)
        digests = {
            f"sod/{method}": np.array(
                [int(digest_file(p)[:8], 16) for p in sorted(made.folder.glob(f"*/*/{method}/*"))]
            )
            for method in ("mine", "gs")
        }
        parts = stored.Stored(made.record, made.per_image, made.curves, made.own, {})
        stored.write(made.folder / "results", parts, digests, {})
    Baseline.of(Results.open(tmp_path / "base")).save(tmp_path / "baseline.json")
    return tmp_path / "base", tmp_path / "new", tmp_path / "baseline.json"
