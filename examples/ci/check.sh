#!/bin/sh
# Score the working tree, and print the verdict against the baseline as Markdown.
# Exit code: 0 no regression, 1 a regression, 2 no verdict. Run it at the root of the repository.

# The run's own tables go to the log, so that only the verdict is printed.
if ! salbench run --config ci/config.yaml --out out >&2; then
    echo "## No verdict: the run failed"
    exit 2
fi
salbench compare ci/baseline.json out --out out/comparison
code=$?
if [ "$code" -gt 1 ]; then
    echo "## No verdict: the run cannot be compared with the baseline"
    exit 2
fi
exit "$code"
