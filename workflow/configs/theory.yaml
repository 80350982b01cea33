# Cells beyond config.yaml on which the predicted n* is checked. See the figure theory_check.
seed: 0

sweeps:
  - {name: easy, link: wedge, s: [1, 2], d: [16, 32, 64], perturb: [true, false], runs: 48}
  - {name: small, link: wedge, s: [3, 4, 5, 6], d: 16, perturb: [true, false], runs: 48}
  - {name: hard, link: wedge, s: [7, 8], d: [16, 24], runs: 32}
  - {name: poster, link: poster, d: [64, 128], perturb: false}
  - {name: hermite, link: [hermite3, hermite4], d: [128, 512], perturb: false}
  - {name: vanilla, link: hermite4, oracle: square_loss, d: 2048, perturb: false, runs: 8}
  - {name: own-links, link: ["relu(x)", "x**2 > 1", "sign(abs(x) - 0.67)", "cos(3*x)"], d: 1000}
  - {name: own-transform, link: x**2, oracle: "../../examples/oracles.py:squashed", d: [128, 1000]}
