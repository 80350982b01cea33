# A first experiment, which takes about a minute. workflow/configs/paper.yaml is the full one.
# `singleindex plan config.yaml` checks this file and estimates its cost.
seed: 0

sweeps:
  - name: first
    link: wedge # or poster, hermite3, hermite4, "cos(2*x)", examples/links.py:bump
    s: [2, 3]
    d: [32, 64, 128]
    oracle: modified_loss
    perturb: [true, false]
    runs: 8
