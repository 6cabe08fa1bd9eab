"""Time one method on a sample of each data set: alone, after warm-up, on both clocks."""

import itertools
from functools import partial
from time import perf_counter

from salbench import workers
from salbench.datasets.images import read_photo
from salbench.pipeline.job_inputs import MethodOnImages, SampleInputs
from salbench.pipeline.jobs.loading import predictor_of
from salbench.pipeline.task import Task
from salbench.prediction.loop import Predictor
from salbench.prediction.timing import TRIES, clock_for, is_disturbed, measured
from salbench.runs.machine import describe_machine
from salbench.runs.record import Timing


def run(inputs: SampleInputs, task: Task) -> None:
    timings = []
    loaded: dict[str, tuple[Predictor, float]] = {}  # by key, with the seconds that it took
    for use in inputs.uses:
        if not task.has_maps_of(use.dataset):
            continue
        if use.method.key not in loaded or use.method.is_sequential:
            predictor, start = predictor_of(task, use.method), perf_counter()
            predictor.model()
            loaded[use.method.key] = predictor, perf_counter() - start
        timings.append(_time(use, *loaded[use.method.key]))
    # A provisional result is measured again by the next run.
    is_provisional = any(timing.disturbed for timing in timings)
    task.finish([], timings=[each.model_dump() for each in timings], provisional=is_provisional)


def _time(use: MethodOnImages, predictor: Predictor, load_seconds: float) -> Timing:
    model = predictor.model()
    said = model.declarations
    photos = {file.path: read_photo(file.path) for file in use.sources.values()}
    time_limit = predictor.time_limit and TRIES * predictor.time_limit
    times = []
    with predictor.threads():
        last = next(reversed(photos))
        predictor.predict([photos[last]], last)  # to warm up
        for done, (file, photo) in enumerate(photos.items()):
            # The note is outside the timed call, which the supervisor that it wakes would disturb.
            workers.note({"done": done, "subject": file}, time_limit)
            times.append(measured(partial(model.predict, [photo], predictor.seed)))
        clock = "wall" if said.gpu or (said.threads or 1) > 1 else clock_for(times)
        seconds = [getattr(each, clock) for each in times]
        throughput = len(seconds) / max(sum(seconds), 1e-9)
        batch_times = []
        if said.batch_size:
            batch = list(itertools.islice(itertools.cycle(photos.values()), said.batch_size))
            predictor.predict(batch, "a batch")
            batch_times.append(measured(partial(model.predict, batch, predictor.seed)))
            throughput = len(batch) / max(getattr(batch_times[0], clock), 1e-9)
    return Timing(
        dataset=use.dataset,
        method=predictor.label,
        seconds=seconds,
        machine=describe_machine(),
        clock=clock,
        threads=said.threads or 1,
        device=model.device,
        cpu_seconds=[each.cpu for each in times],
        wall_seconds=[each.wall for each in times],
        load_seconds=load_seconds,
        images_per_second=throughput,
        disturbed=is_disturbed([*times, *batch_times]),
    )
