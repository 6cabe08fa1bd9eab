preset: null
out: /example/run
data_dir: /example/data
directory: /example
datasets:
- synthetic-gaze
- synthetic-objects
methods:
  fixations:
  - sr
  - human
  - model.py:log_density
  - declared
  objects:
  - zhai2021
limit: 3
set: {}
own_datasets:
  synthetic-gaze:
    fixations: /example/gaze.csv
    images: /example/data/synthetic-fixations/images
own_methods:
  declared:
    returns: log-density
    function: model.py:log_density
protocols:
  objects:
  - zhai2021
  - pysod
fit: true
train: none
timing_images: 2
report:
  formats: []
