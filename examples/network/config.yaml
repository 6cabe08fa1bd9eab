# From nine checkpoints to a paper's tables and figures; see docs/guides/network.md.
datasets: [sod, ecssd]
limit: 300  # all of SOD, and a part of ECSSD
protocols: {objects: [pysod]}
methods: [wctr]  # a classical method to compare with

own_methods:
  net: {function: "network.py:Saliency"}
repeats:
  Plain: {method: net, grid: {weights: "checkpoints/plain-s*.pt"}}
  Context: {method: net, grid: {weights: "checkpoints/context-s*.pt"}}
  Ours: {method: net, grid: {weights: "checkpoints/full-s*.pt"}}

corruptions:
  noise: [0.05, 0.15]
  contrast: [0.5, 0.2]

report:
  highlight: Ours
  table:
    metrics: [max_f, mae, s_measure]
    costs: [parameters, macs]
    leading_zero: false
  ablation:
    rows:
      Plain: []
      Context: [Dilated context]
      Ours: [Dilated context, Skips]
    names: false
  figures:
    costs: [macs, memory]
  grid:
    datasets: [sod, ecssd]
    methods: [Ours, Context, Plain, wctr]
    methods_in: columns
    order: [image, truth]
    titles: {truth: GT}
