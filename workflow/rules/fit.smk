rule fit:
    """Learn `center-fitted`, `human` or one method's fit from a whole data set, and score it."""
    input:
        needs("fit"),
    output:
        "jobs/fit/{dataset}/{method}",
    log:
        "../logs/fit/{dataset}/{method}.log",
    priority: PREDICT_PRIORITY
    threads: threads_by_size
    resources:
        mem_mb=2500,
        runtime=minutes("fit", seconds_per_map=2),
    run:
        salbench.execute(output, threads)
