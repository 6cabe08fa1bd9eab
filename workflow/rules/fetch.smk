checkpoint fetch:
    """The jobs can be planned only once the images are there."""
    input:
        fetched,
    output:
        touch("jobs/reached/data"),


rule fetch_dataset:
    output:
        "jobs/fetch/{dataset}",
    log:
        "../logs/fetch/{dataset}.log",
    # A cluster's nodes often have no network.
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=120,
    run:
        salbench.execute(output, threads)
