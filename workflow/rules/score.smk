rule average:
    """A method's mean density, which shuffled AUC divides each of its densities by."""
    input:
        needs("average"),
    output:
        "jobs/average/{dataset}/{method}",
    log:
        "../logs/average/{dataset}/{method}.log",
    priority: PREDICT_PRIORITY
    threads: 1
    resources:
        mem_mb=1500,
        runtime=minutes("average", seconds_per_map=0.1),
    run:
        salbench.execute(output, threads)


rule score:
    """One shard, for all methods at once."""
    input:
        needs("score"),
    output:
        "jobs/score/{dataset}/{shard}",
    log:
        "../logs/score/{dataset}/{shard}.log",
    priority: SCORE_PRIORITY
    threads: 1
    resources:
        mem_mb=1500,
        runtime=minutes("score", seconds_per_map=0.2),
    run:
        salbench.execute(output, threads)


rule groups:
    """Score each group of a data set's observers, and test the differences."""
    input:
        needs("groups"),
    output:
        "jobs/groups/{dataset}",
    log:
        "../logs/groups/{dataset}.log",
    threads: threads_by_size
    resources:
        mem_mb=2500,
        runtime=minutes("groups", seconds_per_map=4),
    run:
        salbench.execute(output, threads)


rule collect:
    """Join the shards into results/."""
    input:
        needs("collect"),
    output:
        "jobs/collect",
    log:
        "../logs/collect.log",
    threads: 1
    resources:
        mem_mb=1500,
        runtime=20,
    run:
        salbench.execute(output, threads)
