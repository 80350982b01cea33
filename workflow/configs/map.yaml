# Every learner on explicit batches, for the figures tradeoff and frontier: `make map`.
# Each has a link that is a wedge and one that is not, at s* = 2, 3 and 4. They all meet at d = 32.
seed: 0

sweeps:
  - &network
    name: network
    link: [wedge, abs(x), poster]
    s: [2, 3, 4]
    d: [16, 32, 64]
    sampler: explicit
    runs: 16
  - &gap {<<: *network, name: network-gap, link: gap, s: 3, information: 5}

  - {<<: *network, name: fixed, batches: fixed}
  - {<<: *gap, name: fixed-gap, batches: fixed}
  - {<<: *network, name: blind, oracle: agnostic}
  - {<<: *gap, name: blind-gap, oracle: agnostic}
  - {<<: *network, name: best, score: best}
  - {<<: *gap, name: best-gap, score: best}

  # The paper's algorithm to the letter, with its L = d^((s*+1)/2) replicas.
  - {name: literal-2, link: [wedge, abs(x)], s: 2, d: 32, replicas: 182, runs: 8}
  - {name: literal-3, link: [wedge, gap], s: 3, information: 5, d: 32, replicas: 1024, runs: 8}
  - {name: literal-4, link: [wedge, poster], s: 4, d: 32, replicas: 5793, runs: 8}

  # Told the link.
  - &online {<<: *network, name: online, method: online_sgd, d: 32, runs: 8, budget: 1e6}
  - {<<: *online, name: online-gap, link: gap, s: 3, information: 5}
  - {<<: *online, name: online-easy, link: [wedge, abs(x)], s: 2, d: [16, 64]}
  - {<<: *network, name: spectral, method: partial_trace}
  - {<<: *gap, name: spectral-gap, method: partial_trace}
  - {<<: *network, name: passing, method: gamp, options: {starts: [1, 256]}, budget: 5e5}
  - {<<: *gap, name: passing-gap, method: gamp, options: {starts: [1, 256]}, budget: 5e5}

  # Told nothing, and as far in d as the half hour of `make compare` allows.
  - &table {<<: *network, name: estimator, method: estimator, sampler: null, budget: 2e6}
  - {<<: *table, name: estimator-gap, link: gap, s: 3, information: 5}
  - {<<: *table, name: estimator-far-3, link: wedge, s: 3, d: [128, 256], budget: 4e6}
  - {<<: *table, name: estimator-far-4, link: wedge, s: 4, d: 128, budget: 4e6}
  - &mlp {<<: *table, name: mlp, method: ../../examples/peers.py:MLP, link: [wedge, abs(x)]}
  - {<<: *mlp, name: mlp-far, link: wedge, s: 3, d: 128, budget: 4e6}
  - {<<: *mlp, name: mlp-paper, link: poster, s: null, d: [16, 32]}
  - {<<: *mlp, name: mlp-gap, link: gap, s: 3, information: 5, d: [16, 32], runs: 8}
