# What every commit is scored on. Paths start at the root of the repository.
datasets: [ecssd-tuning]
methods: [model.py:saliency]
protocol: pysod
floor: false
timing_images: 0 # a CI service's machines differ, so their times cannot be compared
report: {formats: []}
