rule train:
    """Learn a dictionary, filters, textons or a network's head."""
    input:
        needs("train"),
    output:
        "jobs/train/{piece}",
    log:
        "../logs/train/{piece}.log",
    priority: FIRST_PRIORITY
    threads: 1
    resources:
        mem_mb=lambda wildcards: 6000 if wildcards.piece.startswith("dinov2") else 2000,
        runtime=60,
    run:
        salbench.execute(output, threads)
