"""The size of report.html for a run as large as the default one, and how soon it can be used.

The stand-in repeats the pictures of a finished run of the `papers` preset on Toronto and one
object data set. Noise in its scores gives the methods other worst images than each other, which
is the costly case. Its numbers mean nothing.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from salbench import Results
from salbench.datasets.sources import SOURCES
from salbench.reports.render import render
from salbench.workers import all_cores

DEFAULT_DATASETS = ("toronto", "msra10k", "ecssd", "dut-omron", "sod")
NOISE = 0.3  # of the scores' deviation over images


@dataclass(frozen=True, kw_only=True)
class StandIn(Results):
    source: Results
    models: dict[str, str]  # data set -> the source's, whose pictures it repeats

    def original(self, dataset, image):
        names = self.source.record.datasets[self.models[dataset]].images
        return self.models[dataset], names[int(image) % len(names)]

    def photo(self, dataset, image):
        return self.source.photo(*self.original(dataset, image))

    def scored_truth(self, dataset, image, *rest):
        return self.source.scored_truth(*self.original(dataset, image), *rest)

    def scored_map(self, dataset, method, image, *rest):
        model, name = self.original(dataset, image)
        return self.source.scored_map(model, method, name, *rest)

    def exhibit(self, name):
        return self.source.exhibit(name)


def stand_in(source, folder):
    record, rng = source.record, np.random.default_rng(0)
    by_kind = {dataset.kind: name for name, dataset in reversed(record.datasets.items())}
    models = {name: by_kind[SOURCES[name].kind] for name in DEFAULT_DATASETS}
    datasets, scores, curves, timings = {}, {}, {}, []
    for name, model in models.items():
        size = SOURCES[name].size
        changes = {"label": SOURCES[name].label, "images": [str(n) for n in range(size)]}
        changes |= {"full_size": size, "decoded": None, "note": "a stand-in, with made-up scores"}
        datasets[name] = record.datasets[model].model_copy(update=changes)
        for cell in source.cells(model):
            curves[cell._replace(dataset=name)] = source.curves[cell]
            scores[cell._replace(dataset=name)] = {
                metric: np.resize(values, size) + rng.normal(0, NOISE * values.std(), size)
                for metric, values in source.per_image[cell].items()
            }
        timed = (timing for timing in record.timings if timing.dataset == model)
        timings += [timing.model_copy(update={"dataset": name}) for timing in timed]
    record = record.model_copy(update={"datasets": datasets, "timings": timings})
    return StandIn(folder, record, scores, curves, own=scores, source=source, models=models)


def seconds_to_use(page):
    """From asking for the page until a gallery image is open and painted, in new tabs."""
    flags = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        for _ in range(5):
            tab = browser.new_page()
            start = time.perf_counter()
            tab.goto(page.resolve().as_uri())
            tab.evaluate(
                """async () => {
                  document.querySelector("#gallery-cards button").click();
                  await document.querySelector("#viewer-main img").decode();
                  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
                }"""
            )
            yield time.perf_counter() - start
            tab.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the output folder of the finished run")
    parser.add_argument("--out", type=Path, help="keep the stand-in's report here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.out or Path(scratch)
        results, start = stand_in(Results.open(arguments.run), folder), time.perf_counter()
        render(results, cores=all_cores())
        print(f"whole report: {time.perf_counter() - start:.0f} s on {all_cores()} cores")
        print(f"report.html: {(folder / 'report.html').stat().st_size / 1e6:.1f} MB")
        times = list(seconds_to_use(folder / "report.html"))
    print(f"usable after {statistics.median(times):.2f} s ({min(times):.2f} to {max(times):.2f})")


if __name__ == "__main__":
    main()
