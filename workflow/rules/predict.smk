rule predict:
    """One method's maps for one shard of images."""
    input:
        needs("predict"),
    output:
        "jobs/predict/{dataset}/{method}/{shard}",
    log:
        "../logs/predict/{dataset}/{method}/{shard}.log",
    priority: predict_priority
    threads: declared("predict", "threads", 1)
    resources:
        mem_mb=memory,
        runtime=minutes("predict", seconds_per_map=5),
        gpu=declared("predict", "gpu"),
    run:
        salbench.execute(output, threads)


rule time:
    """Takes every core, so that nothing runs beside the method that it times."""
    input:
        needs("time"),
    output:
        "jobs/time/{method}",
    log:
        "../logs/time/{method}.log",
    threads: workflow.resource_settings.cores or 1  # --summary and --report need no --cores
    resources:
        mem_mb=memory,
        runtime=20,
        gpu=declared("time", "gpu"),
    run:
        salbench.execute(output, threads)


rule cost:
    """A method's peak memory, parameters and multiply-accumulates."""
    input:
        needs("cost"),
    output:
        "jobs/cost/{method}",
    log:
        "../logs/cost/{method}.log",
    threads: declared("cost", "threads", 1)
    resources:
        mem_mb=memory,
        runtime=20,
        gpu=declared("cost", "gpu"),
    run:
        salbench.execute(output, threads)


rule bias:
    """How well a method's mean map of noise predicts the fixations."""
    input:
        needs("bias"),
    output:
        "jobs/bias/{dataset}/{method}",
    log:
        "../logs/bias/{dataset}/{method}.log",
    priority: SCORE_PRIORITY
    threads: declared("bias", "threads", 1)
    resources:
        mem_mb=memory,
        runtime=20,
        gpu=declared("bias", "gpu"),
    run:
        salbench.execute(output, threads)


rule stages:
    """Pictures of a method's inner workings."""
    input:
        needs("stages"),
    output:
        "jobs/stages/{method}",
    log:
        "../logs/stages/{method}.log",
    threads: 1
    resources:
        mem_mb=1500,
        runtime=10,
    run:
        salbench.execute(output, threads)
