rule simulate:
    """Run one model of scanpaths on a data set: a user's method, or `NAME+saccades`."""
    input:
        needs("simulate"),
    output:
        "jobs/simulate/{dataset}/{method}",
    log:
        "../logs/simulate/{dataset}/{method}.log",
    threads: simulation_threads
    resources:
        mem_mb=6000,
        runtime=minutes("simulate", seconds_per_map=60),
        gpu=declared("simulate", "gpu"),
    run:
        salbench.execute(output, threads)


rule scanpaths:
    """Score a data set's files of scanpaths, and its reference rows."""
    input:
        needs("scanpaths"),
    output:
        "jobs/scanpaths/{dataset}",
    log:
        "../logs/scanpaths/{dataset}.log",
    threads: threads_by_size
    resources:
        mem_mb=2500,
        runtime=minutes("scanpaths", seconds_per_map=2),
    run:
        salbench.execute(output, threads)
