checkpoint checked:
    """What is outdated is known only once users' methods have been asked."""
    input:
        checks,
    output:
        touch("jobs/reached/checks"),


rule check:
    """Test a user's method for hidden state, and make a few of its cached maps again."""
    output:
        "jobs/check/{method}",
    log:
        "../logs/check/{method}.log",
    threads: declared("check", "threads", 1)
    resources:
        mem_mb=memory,
        runtime=20,
        gpu=declared("check", "gpu"),
    run:
        salbench.execute(output, threads)
