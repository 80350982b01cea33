# The paper's experiment near its contours, with fewer short cuts: `make paper-check`.
seed: 0
job_minutes: 2 # spreads the literal runs over the cores

sweeps:
  # Every one of the n samples is drawn. The sizes follow the published lines, 1.15 times apart.
  - &projected
    name: projected
    link: poster
    noise: 0.7071
    oracle: alignment_loss
    neurons: 15
    eta: 3
    steps: 24
    replicas: 500
    sampler: projected
    score: top8
    success_level: 0.8
    runs: 25
    search: false
    d: [32, 50, 78]
    n: [44*d**1.92, 51*d**1.92, 58*d**1.92, 67*d**1.92, 77*d**1.92, 88*d**1.92, 102*d**1.92]

  # Every replica is drawn too, beside both fast samplers.
  - {<<: *projected, name: literal, sampler: explicit, d: 32, n: 56834, runs: 8}
  - {<<: *projected, name: fast, sampler: [projected, scaled], d: 32, n: 56834}
