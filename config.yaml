# The default experiment. docs/config.md explains every key.
seed: 0

sweeps:
  # The paper's experiment (Appendix A): `make paper`. Every contour is read from this one grid.
  - &paper
    name: paper
    link: poster
    noise: 0.7071
    oracle: alignment_loss
    neurons: 15
    eta: 3
    steps: 24
    replicas: 500
    sampler: scaled
    score: top8
    success_level: 0.8
    runs: 25
    search: false
    d: [32, 34, 37, 40, 42, 46, 49, 52, 56, 60, 65, 69, 75, 80, 86, 92, 99, 106, 114, 122, 131, 140,
        151, 162, 173, 186, 200, 214, 230, 247, 265, 284, 305, 327, 351, 376, 404, 433, 465,
        499]
    n: [5000, 5758, 6631, 7637, 8795, 10129, 11664, 13433, 15470, 17816, 20518, 23629, 27212, 31338,
        36090, 41563, 47865, 55123, 63482, 73108, 84194, 96961, 111664, 128596, 148096, 170553,
        196415, 226199, 260499, 300000]
  # The paper states no γ for it. This is Theorem 4.2's.
  - {<<: *paper, name: paper-gamma, gamma: (log(d)/d)**0.25, d: [32, 40, 49, 60, 74]}
  # One contour, followed past that grid.
  - &beyond {<<: *paper, name: beyond, search: true, n: null, d: [32, 50, 78, 125, 200, 316, 499, 790]}
  - {<<: *beyond, name: beyond-endless, replicas: null}
  - {<<: *beyond, name: beyond-unperturbed, replicas: null, perturb: false}
  - {<<: *beyond, name: beyond-reversed, replicas: null, flip_sign: true}

  # Both ingredients: links on which a label transform and perturbation each buy a power of d.
  - {name: vanilla, link: gap, s: 3, information: 5, oracle: square_loss, perturb: false, d: [18, 24, 32], runs: 12}
  - {name: smoothing, link: gap, s: 3, information: 5, oracle: square_loss, d: [20, 32, 64, 108], runs: 24}
  - {name: transform, link: gap, s: 3, information: 5, perturb: false, d: [20, 32, 64, 256, 512]}
  - {name: both, link: gap, s: 3, information: 5, d: [20, 32, 64, 128, 256, 768, 2048]}
  - {name: blind, link: gap, s: 3, information: 5, oracle: agnostic, d: [20, 32, 64, 128, 256, 768, 2048]}
  - {name: random-loss, link: gap, s: 3, information: 5, oracle: random_loss, d: [20, 32, 64, 128, 256, 768], runs: 48}
  - {name: smoothing-4-6, link: gap, s: 4, information: 6, oracle: square_loss, d: [20, 32, 48], runs: 12}
  - {name: transform-4-6, link: gap, s: 4, information: 6, perturb: false, d: [32, 64, 128], runs: 12}
  - {name: both-4-6, link: gap, s: 4, information: 6, d: [32, 64, 128, 384], runs: 12}
  - {name: blind-4-6, link: gap, s: 4, information: 6, oracle: agnostic, success_fraction: 0.25, d: [32, 64, 128], runs: 8}

  # The dense theorem on wedges: told the link, told s* only, and without perturbation.
  - {name: dense-easy, link: wedge, s: [1, 2], d: [64, 256, 1024, 4096], oracle: [modified_loss, agnostic], runs: 12}
  - {name: dense-3, link: wedge, s: 3, d: [1024, 4096]}
  - {name: dense-4, link: wedge, s: 4, d: 1024, runs: 8}
  - {name: dense-5, link: wedge, s: 5, d: [32, 64, 128, 256]}
  - {name: dense-6, link: wedge, s: 6, d: [20, 32, 64, 128], runs: 12}
  - {name: blind-3, link: wedge, s: 3, oracle: agnostic, d: [64, 256, 1024, 4096]}
  - {name: blind-4, link: wedge, s: 4, oracle: agnostic, d: [64, 128, 256, 512]}
  - {name: unperturbed-3, link: wedge, s: 3, d: [32, 64, 256, 512], perturb: false}
  - {name: unperturbed-4, link: wedge, s: 4, d: [32, 64, 128, 256], perturb: false, runs: 8}
  - {name: unperturbed-5, link: wedge, s: 5, d: [20, 28, 40], perturb: false}

  # The paper's link over a grid of (d, n), and further in d.
  - name: phase
    link: poster
    d: [23, 32, 45, 64, 91, 128]
    n: [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768]
    runs: 8
  - {name: poster-far, link: poster, d: [256, 724], runs: 12}

  # The rest of the dense theorem, at a batch size that is a fixed multiple of d^(s*/2).
  - {name: theorem, link: wedge, s: [3, 4], d: [16, 32, 64, 128, 256], n: 2*d**(s/2), runs: 12}
  - {name: width, link: wedge, s: 4, d: 128, neurons: [4, 16, 64], n: 2*d**2, runs: 8}

  # Algorithm 2 along the edge of k = o(√d). Cells with one step join the first step's series.
  - {name: sparse-easy, link: wedge, s: [1, 2], k: [2, 3, 5, 8], d: 8*k**2, prior: [uniform, flat], eta: inf, steps: 2}
  - {name: sparse-3, link: wedge, s: 3, k: [2, 3, 4, 6], d: 8*k**2, prior: [uniform, flat], n: 30*k**3, eta: inf, steps: 2}
  - {name: sparse-4, link: wedge, s: 4, k: [2, 3, 4], d: 8*k**2, prior: [uniform, flat], eta: inf, steps: 2}
  - {name: first-1, link: wedge, s: 1, k: 12, d: 8*k**2, prior: [uniform, flat], eta: inf, steps: 1}
  - {name: first-2, link: wedge, s: 2, k: 11, d: 8*k**2, prior: [uniform, flat], eta: inf, steps: 1}
  - {name: first-3, link: wedge, s: 3, k: 8, d: 8*k**2, prior: [uniform, flat], eta: inf, steps: 1}
  - {name: first-3-uniform, link: wedge, s: 3, k: 12, d: 8*k**2, prior: uniform, eta: inf, steps: 1}
  - {name: first-4, link: wedge, s: 4, k: [5, 6], d: 8*k**2, prior: flat, eta: inf, steps: 1}
  # Here success turns on the largest coordinate drawn, so it rises slowly with n and takes many runs.
  - {name: first-4-uniform, link: wedge, s: 4, k: [6, 10, 12], d: 8*k**2, prior: uniform, eta: inf, steps: 1, runs: 128}
  # Where the theory had not been tried when its predictions were committed, for the default η.
  - {name: held-out, link: wedge, s: [2, 3], k: [12, 16], d: 8*k**2, prior: uniform, steps: 1}
  - {name: held-out-4, link: wedge, s: 4, k: 8, d: 8*k**2, prior: uniform, steps: 1, runs: 192}
  # At fixed k, d should enter by a logarithm.
  - {name: fixed-k, link: wedge, s: 3, k: 3, d: [16, 32, 128, 256, 512], prior: [uniform, flat], eta: inf, steps: 1, runs: 128}
  # The closed form weights its replicas; literal ones are unweighted.
  - {name: weighting, link: wedge, s: [3, 4], k: 3, d: 24, prior: flat, replicas: [null, 128], eta: inf, steps: 2}
  # Figure 1(b): both learners on both sides of k = √d.
  - {name: paradigm, link: wedge, s: [1, 2], d: 144, k: [2, 4, 7, 12, 21, 40, 76, 144], prior: flat, eta: inf, steps: 2}
  - {name: paradigm-3, link: wedge, s: 3, d: 144, k: [2, 4, 7, 12, 21, 40], prior: flat, eta: inf, steps: 2, runs: 16, budget: 2e7}
  - {name: paradigm-dense, link: wedge, s: [1, 2, 3], d: 144}
  # Conjecture 5.3, along k = d^(3/4).
  - {name: conjecture, link: wedge, s: 1, k: [8, 27, 64, 125, 216], d: k**(4/3), eta: inf, steps: 2}

  # Polynomial links, and baselines.
  - {name: hermite, link: [hermite3, hermite4], d: [128, 512, 2048, 8192], oracle: [modified_loss, batch_reuse], runs: 8}
  - {name: hermite3-square, link: hermite3, d: [128, 512, 2048, 8192], oracle: square_loss, runs: 8}
  - {name: hermite4-square, link: hermite4, d: [128, 1024, 2048, 4096], oracle: square_loss, runs: 8}
  - {name: example-4.4, link: [hermite3, hermite4], d: [8, 16, 32], oracle: hermite_reuse, runs: 8, budget: 2e6}
  - {name: example-4.4-unperturbed, link: [hermite3, hermite4], d: [32, 128, 512], oracle: hermite_reuse, perturb: false, budget: 2e8}
  - {name: poster, link: poster, d: [64, 128, 256], method: [network, partial_trace], oracle: agnostic, runs: 16}
  - {name: poster-random-loss, link: poster, d: [64, 128, 256], oracle: random_loss, runs: 32}
  - {name: poster-vanilla, link: poster, d: [32, 64, 128], oracle: square_loss, perturb: false}
  - {name: poster-reuse, link: poster, d: [23, 45, 91], oracle: batch_reuse, runs: 8}
  - {name: poster-online, link: poster, d: [16, 23, 32], method: online_sgd, budget: 3e7}

  # The other built-in learners, which are held against the lower bounds too. `make map` goes further.
  - {name: one-table, link: wedge, s: 3, d: [32, 64, 128], method: [estimator, gamp], runs: 16, budget: 2e6}
  - {name: one-batch, link: wedge, s: [3, 4], d: [32, 64, 128], batches: fixed}
  - {name: passing, link: wedge, s: [1, 2], d: [128, 256, 512], method: gamp, runs: 16}

  # Ablations.
  - {name: gamma, link: wedge, s: 4, d: 128, gamma: [d**-0.75, d**-0.5, d**-0.25, d**-0.125, 1, 2], runs: 12}
  - {name: replicas, link: wedge, s: 4, d: 24, replicas: [null, 1, 16, 256, 2822], runs: 8}
  - {name: eta, link: wedge, s: 4, d: 64, eta: [0.5, 1, 1.5, 2, 2.5, 4, 8, inf], runs: 48}
  - {name: wrong-sign, link: wedge, s: 4, d: 64, eta: [1, 1.5, 2, 4, 8], flip_sign: true, runs: 8, budget: 2e7}
  - {name: degree, link: wedge, s: 4, d: 32, degree: [2, 3, 4, 5], runs: 8, budget: 2e7}
