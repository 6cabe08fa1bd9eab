from salbench.pipeline.snakefile import FOLDER, TOKEN, Rules

salbench = Rules(config, workflow)


workdir: salbench.workdir


envvars:
    FOLDER,
    TOKEN,


wildcard_constraints:
    dataset="[^/]+",
    method="[^/]+",
    shard="[0-9]+",


onsuccess:
    salbench.raise_failures()


def fetched(wildcards):
    return [f"jobs/fetch/{dataset}" for dataset in salbench.missing()]


def data_is_there(wildcards):
    return ["jobs/reached/data"] if salbench.missing() else []


def checks(wildcards):
    if salbench.missing():
        checkpoints.fetch.get()
    return salbench.checks()


def wait_for_the_plan():
    if checks(None):
        checkpoints.checked.get()


def up_to(*stages):
    def manifests(wildcards):
        wait_for_the_plan()
        return salbench.outputs(*stages)

    return manifests


def needs(stage):
    def manifests(wildcards):
        wait_for_the_plan()
        return salbench.inputs(salbench.job(stage, wildcards))

    return manifests


def declared(stage, resource, default=None):
    """Return a function that gives the threads or the graphics cards of a job's method."""
    return lambda wildcards: getattr(salbench.declarations(stage, wildcards), resource) or default


def threads_by_size(wildcards):
    """Give more threads to a job on a large data set, which would otherwise run alone at the end.

    On a small one, the part of the job that cannot use them would be too large a share.
    """
    images = len(salbench.schedule().plan.datasets[wildcards.dataset].names)
    return min(1 + images // 250, 4)


def simulation_threads(wildcards):
    """A user's model gets the threads that it declares, and `NAME+saccades` those of a fit."""
    if salbench.schedule().plan.all_uses(wildcards.method):
        return declared("simulate", "threads", 1)(wildcards)
    return threads_by_size(wildcards)


# Long jobs start first, so that short ones are left to fill the cores at the end. A job without a
# priority has 0.
SCORE_PRIORITY, PREDICT_PRIORITY, FIRST_PRIORITY = 1, 100_000, 200_000


def predict_priority(wildcards):
    """Start with the jobs that use a graphics card, so that no card waits for a core.

    Earlier shards come first, so that they can be scored while the last maps are being made.
    """
    uses_a_card = salbench.declarations("predict", wildcards).gpu
    return (FIRST_PRIORITY if uses_a_card else PREDICT_PRIORITY) - int(wildcards.shard)


def memory(wildcards, attempt):
    """Return megabytes for a job. A user's method gets more, since it is most likely a network."""
    uses = salbench.schedule().plan.uses(wildcards.method).values()
    return attempt * (6000 if any(method.choice.definition for method in uses) else 1500)


def minutes(stage, seconds_per_map):
    """Return a function that gives a generous time limit for a cluster."""

    def limit(wildcards, attempt):
        job, plan = salbench.job(stage, wildcards), salbench.schedule().plan
        dataset = plan.datasets[job.dataset]
        images = dataset.names_in(job.shard) if stage in ("predict", "score") else dataset.names
        methods = len(plan.methods[job.dataset]) if stage in ("score", "groups") else 1
        return attempt * (10 + round(len(images) * methods * seconds_per_map / 60))

    return limit
