# Every built-in method on a few real images. `make baseline` stores the scores.
datasets: [toronto, ecssd]
limit: 8
train: none
methods:
  fixations: [qian2013, qian2013-plus, aim, gbvs, is, sr, icl, itti, rc, sun, bms]
  objects: [zhai2021, zhai2021-plus, wctr, gs, mr, mc, gcs, mbplus, sca, lps, gp, ms, gl, bl, pms, lrmr]
timing_images: 0
center_bias: false
report: {formats: []}
