# Every setting with its default. Copy this file and keep the lines that you change.
# Relative paths start at the directory that you run from. docs/running.md explains each key.

preset: papers # supplies `datasets` and `methods` unless you give them
# datasets: [toronto, ecssd]
# methods: [qian2013, zhai2021, my_method.py:saliency]

out: out
data_dir: data
limit: null # the first N images of each data set
seed: 0
set: {} # such as {zhai2021: {superpixels: 300}}

own_datasets: {}
dataset_options: {} # such as {osie: {order: 2-}}
own_methods: {}
variants: {}
sweeps: {}
repeats: {}
corruptions: {}

protocol: null # one name, in place of the list for its kind
protocols:
  objects: [zhai2021]
  fixations: [qian2013]
metrics: null # in place of the protocols' own
extra_metrics: [] # beside them, such as [iou, emd]
units: null # images or subfolders: what intervals, tests and folds resample
fit: false # add each method with its blur and centre bias cross-validated
ig_baseline: null
center_bias: true
floor: true # also score `center`, a Gaussian that ignores the image

activation: null # sigmoid or exp, for your methods and maps that declare none
returns: null # or density, or log-density
time_limit: null # seconds for each image
allow_missing: false
copy_maps: true

train: dictionary # or none, or all; what is not trained is the shipped copy
training_data: mit1003
sources: {} # other addresses and checksums

shard_size: 500
timing_images: 10

report:
  size: double
  formats: [pdf, svg, png]
