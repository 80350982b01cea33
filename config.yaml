# The default experiment. docs/config.md explains every key.
seed: 0

sweeps:
  # The dense theorem: n* against d, with and without perturbation.
  - {name: dense-easy, link: wedge, s: [1, 2], d: [256, 512, 1024, 2048, 4096], perturb: [true, false], runs: 8}
  - {name: dense-3, link: wedge, s: 3, d: [256, 512, 1024, 2048, 4096], runs: 16}
  - {name: dense-4, link: wedge, s: 4, d: [128, 256, 512, 1024], runs: 12}
  - {name: dense-5, link: wedge, s: 5, d: [64, 96, 160, 256], runs: 16}
  - {name: dense-6, link: wedge, s: 6, d: [32, 48, 80, 128], runs: 12}
  - {name: unperturbed-3, link: wedge, s: 3, d: [64, 128, 256, 512], perturb: false, runs: 16}
  - {name: unperturbed-4, link: wedge, s: 4, d: [32, 64, 128, 256], perturb: false, runs: 8}
  - {name: unperturbed-5, link: wedge, s: 5, d: [16, 22, 30, 40], perturb: false, runs: 16}
  - {name: unperturbed-6, link: wedge, s: 6, d: [10, 13, 18, 24], perturb: false, runs: 8}

  # The poster's link over a grid of (d, n).
  - name: phase
    link: x**2*exp(-x**2)
    d: [23, 32, 45, 64, 91, 128, 181, 256]
    n: [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536]
    runs: 16

  # The rest of the dense theorem, at a batch size that is a fixed multiple of d^(s*/2).
  - {name: theorem, link: wedge, s: [3, 4], d: [16, 32, 64, 128, 256], n: 2*d**(s/2), runs: 12}
  - {name: width, link: wedge, s: 4, d: 128, neurons: [4, 16, 64], n: 2*d**2, runs: 12}

  # The sparse theorem, along the edge of k = o(√d), and then at fixed k.
  - {name: sparse-easy, link: wedge, s: [1, 2], k: [2, 3, 5, 8, 11], d: 8*k**2, prior: [uniform, flat], runs: 32}
  - {name: sparse-3, link: wedge, s: 3, k: [2, 3, 4, 6, 8], d: 8*k**2, prior: [uniform, flat], n: 30*k**3, runs: 32}
  - {name: sparse-4, link: wedge, s: 4, k: [2, 3, 4, 6], d: 8*k**2, prior: [uniform, flat], runs: 32}
  - {name: crossing, link: wedge, s: [3, 4], k: 3, d: [16, 32, 64, 128, 256], prior: flat, runs: 32}
  - {name: fixed-k, link: wedge, s: [3, 4], k: 3, d: [64, 128, 256, 512], prior: flat, runs: 32} # from about 8k²
  # The closed form weights its replicas; literal ones are unweighted.
  - {name: weighting, link: wedge, s: [2, 3, 4], k: 3, d: 32, prior: flat, replicas: [null, 128], runs: 64}

  # Oracles and baselines.
  - {name: hermite, link: [hermite3, hermite4], d: [32, 128, 512, 2048], oracle: [modified_loss, batch_reuse], runs: 8}
  - {name: hermite-agnostic, link: [hermite3, hermite4], d: [32, 128, 512], oracle: agnostic, runs: 8}
  - {name: hermite-square, link: [hermite3, hermite4], d: [32, 128, 512, 2048], oracle: square_loss, perturb: [true, false], runs: 8, budget: 2e8}
  - {name: hermite-spectral, link: [hermite3, hermite4], d: [32, 128, 512], oracle: partial_trace, runs: 6}
  - {name: hermite3-online, link: hermite3, d: [32, 64, 128], oracle: online_sgd, budget: 3e7}
  - {name: hermite4-online, link: hermite4, d: [16, 23, 32], oracle: online_sgd, budget: 2e7}
  - {name: poster, link: x**2*exp(-x**2), d: [32, 64, 128, 256], oracle: [agnostic, square_loss, partial_trace], runs: 12}
  - {name: poster-vanilla, link: x**2*exp(-x**2), d: [23, 32, 64, 128], oracle: square_loss, perturb: false, runs: 8}
  - {name: poster-reuse, link: x**2*exp(-x**2), d: [19, 23, 32, 45, 64, 91], oracle: batch_reuse, runs: 8}
  - {name: poster-online, link: x**2*exp(-x**2), d: [16, 23, 32, 45], oracle: online_sgd, budget: 3e7}

  # Ablations.
  - {name: gamma, link: wedge, s: 4, d: 128, gamma: [d**-0.75, d**-0.5, d**-0.375, d**-0.25, d**-0.125, 1, 2], runs: 12}
  - {name: replicas, link: wedge, s: 4, d: 24, replicas: [null, 1, 4, 16, 64, 256, 2822], runs: 8}
  - {name: eta, link: wedge, s: 4, d: 64, eta: [0.25, 0.5, 1, 1.25, 1.5, 2, 2.5, 4, 8], flip_sign: [false, true], runs: 8, budget: 2e7}
  - {name: degree, link: wedge, s: 4, d: 32, degree: [1, 2, 3, 4, 5, 6, 7], runs: 8, budget: 2e7}
