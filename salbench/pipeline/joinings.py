"""How the received results of a plan join its own."""

from salbench.cache.files import write_bytes
from salbench.cache.store import Store
from salbench.evaluation.densities.names import FIT, REFERENCES
from salbench.evaluation.request import EXPLAINED, LIKELIHOOD
from salbench.evaluation.scanpaths.names import SACCADES
from salbench.metrics.scores import Statistics
from salbench.pipeline.plan import Plan
from salbench.pipeline.task import Task
from salbench.runs.combining import Collected, Joining, conclude, join, refuse_other_terms
from salbench.runs.received import Received
from salbench.runs.stored import Cell
from salbench.runs.terms import terms_of


def joining_of(plan: Plan, received: Received) -> Joining:
    datasets, metrics = {}, {}
    for name, dataset in plan.datasets.items():
        their_name = dataset.received.get(str(received.folder), "")
        if their_name and dataset.corruption:
            their_name = dataset.corruption.name_of_copy(their_name)
        if their_name in received.record.datasets:
            datasets[name] = their_name
            only, extra = dataset.request.metrics.only, dataset.request.metrics.extra
            metrics[name] = None if only is None else [*only, *extra, EXPLAINED]
    out = plan.config.out
    is_in_place = Store(out).is_own_results(received.folder)
    is_own = is_in_place and received.record.was_made_in(out, plan.host)
    replaced = _replaced_methods(plan, received) if is_own else []
    return Joining(received, datasets, metrics, is_own, replaced)


def _replaced_methods(plan: Plan, received: Received) -> list[str]:
    """Return the user's own methods that this run scores again, with their fits.

    The baseline of information gain must stay the same, since others' scores depend on it.
    """
    again = {choice.name for choice in plan.choices} - set(plan.lenders)
    for each in plan.datasets.values():
        again.update(each.scanpaths.methods.saccades if each.scanpaths else ())
    again -= {each.request.ig_baseline.removesuffix(FIT) for each in plan.datasets.values()}
    methods = received.record.methods.items()
    return [name for name, each in methods if name.removesuffix(FIT) in again and not each.source]


def open_joinings(plan: Plan, task: Task) -> list[Joining]:
    """Read the received results again, and make sure that they are those of the plan."""
    joinings = [joining_of(plan, Received.open(each.folder)) for each in plan.received]
    for each in plan.received:
        task.check_files_unchanged(dict(each.files))
    return joinings


def received_likelihoods(
    plan: Plan, joinings: list[Joining], name: str, protocol: str
) -> dict[str, Statistics]:
    """Return the statistics of the received methods that others' scores are measured from."""
    dataset, found = plan.datasets[name], {}
    scored_here = {"", *plan.methods[name], *dataset.request.fitted_methods}
    for joining in (each for each in joinings if name in each.datasets):
        for method in {dataset.request.ig_baseline, *REFERENCES} - scored_here:
            cell = Cell(joining.datasets[name], method, protocol)
            if LIKELIHOOD in joining.received.numbers.own.get(cell, {}):
                found[method] = joining.received.as_baseline(cell, dataset.names)
    return found


def join_all(plan: Plan, run: Collected, joinings: list[Joining]) -> None:
    """Add the received methods to a run's results, or raise InputError."""
    for joining in joinings:
        for name in joining.datasets:
            ours = terms_of(run.record.datasets[name], run.record.format)
            planned = plan.datasets[name]
            refuse_other_terms(
                name, ours, planned.facts.corrections, planned.request.units, joining
            )
        join(run, joining)
        _copy_stages(plan, run, joining.received)
        if Store(plan.config.out).is_own_results(joining.received.folder):
            # Its report must not lose its quoted rows.
            last = joining.received.record
            report = last.report.overridden_by(plan.config.report)
            run.change_record(report=report, published=plan.published or last.published)
    conclude(run, joinings, _order_of_methods(plan, joinings), plan.repeats)


def _copy_stages(plan: Plan, run: Collected, received: Received) -> None:
    """Bring along the pictures of the received methods' inner workings."""
    for file in sorted((received.folder / "stages").glob("*.npz")):
        if file.stem in run.record.methods and (
            file.stem in plan.lenders or not plan.uses(file.stem)
        ):
            write_bytes(Store(plan.config.out).results / "stages" / file.name, file.read_bytes())


def _order_of_methods(plan: Plan, joinings: list[Joining]) -> list[str]:
    """Return the methods as the user listed them, each before its fit."""
    names = [choice.name for choice in plan.choices]
    for pinned, joining in reversed(list(zip(plan.received, joinings, strict=True))):
        names[pinned.place : pinned.place] = joining.received.record.methods
    return [each for name in names for each in (name, name + FIT, name + SACCADES)]
