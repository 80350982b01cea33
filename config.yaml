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
  - &beyond {<<: *paper, name: beyond, search: true, n: null, d: [32, 50, 78, 125, 200, 316, 499, 800]}
  - {<<: *beyond, name: beyond-endless, replicas: null}
  - {<<: *beyond, name: beyond-unperturbed, replicas: null, perturb: false}
  - {<<: *beyond, name: beyond-reversed, replicas: null, flip_sign: true}

  # From here on the cost sets the sizes, and the theory has no say in them. d doubles from 16 while
  # `singleindex plan` puts a cell under 50 seconds. A cheap series takes every second size,
  # up to 4096, and a dear one starts at 8.

  # Both ingredients: links on which a label transform and perturbation each buy a power of d.
  - {name: vanilla, link: gap, s: 3, information: 5, oracle: square_loss, perturb: false, d: [8, 16, 32]}
  - {name: smoothing, link: gap, s: 3, information: 5, oracle: square_loss, d: [16, 32, 64, 128]}
  - {name: transform, link: gap, s: 3, information: 5, perturb: false, d: [16, 32, 64, 128, 256, 512]}
  - {name: both, link: gap, s: 3, information: 5, d: [16, 32, 64, 128, 256, 512, 1024, 2048]}
  - {name: smoothing-4-6, link: gap, s: 4, information: 6, oracle: square_loss, d: [16, 32, 64]}
  - {name: transform-4-6, link: gap, s: 4, information: 6, perturb: false, d: [16, 32, 64, 128]}
  - {name: both-4-6, link: gap, s: 4, information: 6, d: [16, 32, 64, 128, 256, 512]}

  # Told s* only, on links with more than two labels. At even s* only half of the neurons may align.
  - {name: blind, link: gap, s: 3, information: 5, oracle: agnostic, d: [16, 32, 64, 128, 256, 512]}
  - {name: blind-4-6, link: gap, s: 4, information: 6, oracle: agnostic, success_fraction: 0.25, d: [16, 32, 64, 128]}
  - {name: blind-hermite, link: [hermite3, hermite4], oracle: agnostic, d: [16, 64, 256, 1024, 4096]}
  - {name: poster, link: poster, d: [16, 32, 64, 128, 256], method: [network, partial_trace], oracle: agnostic}
  - {name: random-loss, link: gap, s: 3, information: 5, oracle: random_loss, d: [16, 32, 64, 128], runs: 32}
  - {name: poster-random-loss, link: poster, oracle: random_loss, d: [16, 32, 64, 128, 256], runs: 32}

  # The dense theorem on wedges: told the link, told s* only, and without perturbation.
  - {name: dense-easy, link: wedge, s: [1, 2, 3], d: [16, 64, 256, 1024, 4096]}
  - {name: dense-4, link: wedge, s: 4, d: [16, 32, 64, 128, 256, 512]}
  - {name: dense-5, link: wedge, s: 5, d: [16, 32, 64, 128, 256]}
  - {name: dense-6, link: wedge, s: 6, d: [16, 32, 64]}
  - {name: blind-wedge, link: wedge, s: [1, 2, 3, 4], oracle: agnostic, d: [16, 64, 256]} # only a sign to guess
  - {name: unperturbed-3, link: wedge, s: 3, d: [16, 32, 64, 128, 256, 512, 1024], perturb: false}
  - {name: unperturbed-4, link: wedge, s: 4, d: [16, 32, 64, 128], perturb: false}
  - {name: unperturbed-5, link: wedge, s: 5, d: [8, 16, 32], perturb: false}

  # The paper's link with no noise, over a grid of (d, n), and further in d.
  - name: phase
    link: poster
    d: [16, 23, 32, 45, 64, 91, 128]
    n: [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768]
    runs: 8
  - {name: poster-far, link: poster, d: [256, 512, 1024]}

  # The rest of the dense theorem, at a batch size that is a fixed multiple of d^(s*/2).
  - {name: theorem, link: wedge, s: [3, 4], d: [16, 32, 64, 128, 256], n: 2*d**(s/2), runs: 12}

  # Algorithm 2 along the edge of k = o(√d). Cells with one step join the first step's series, which
  # goes as far in k as the same cost allows, and at least to 8.
  - {name: sparse-easy, link: wedge, s: [1, 2], k: [2, 3, 4, 6, 8], d: 8*k**2, prior: [uniform, flat], eta: inf, steps: 2}
  - {name: sparse-3, link: wedge, s: 3, k: [2, 3, 4, 6], d: 8*k**2, prior: [uniform, flat], n: 30*k**3, eta: inf, steps: 2}
  - {name: sparse-4, link: wedge, s: 4, k: [2, 3, 4], d: 8*k**2, prior: flat, eta: inf, steps: 2}
  - {name: first-1, link: wedge, s: 1, k: [12, 16], d: 8*k**2, prior: [uniform, flat], eta: inf, steps: 1}
  - {name: first-2, link: wedge, s: 2, k: 12, d: 8*k**2, prior: [uniform, flat], eta: inf, steps: 1}
  - {name: first-2-uniform, link: wedge, s: 2, k: 16, d: 8*k**2, prior: uniform, eta: inf, steps: 1}
  - {name: first-3, link: wedge, s: 3, k: 8, d: 8*k**2, prior: [uniform, flat], eta: inf, steps: 1}
  - {name: first-3-uniform, link: wedge, s: 3, k: 12, d: 8*k**2, prior: uniform, eta: inf, steps: 1}
  - {name: first-4, link: wedge, s: 4, k: [6, 8], d: 8*k**2, prior: flat, eta: inf, steps: 1}
  # Here success turns on the largest coordinate drawn, so it rises slowly with n and takes many runs.
  - {name: sparse-4-uniform, link: wedge, s: 4, k: [2, 3, 4], d: 8*k**2, prior: uniform, eta: inf, steps: 2, runs: 128}
  - {name: first-4-uniform, link: wedge, s: 4, k: [6, 8], d: 8*k**2, prior: uniform, eta: inf, steps: 1, runs: 128}
  # Where the theory had not been tried when its predictions were committed, for the default η.
  - {name: held-out, link: wedge, s: [2, 3], k: [12, 16], d: 8*k**2, prior: uniform, steps: 1}
  - {name: held-out-4, link: wedge, s: 4, k: 8, d: 8*k**2, prior: uniform, steps: 1, runs: 192}
  # At fixed k, d should enter by a logarithm.
  - {name: fixed-k, link: wedge, s: 3, k: 3, d: [16, 32, 64, 128, 256, 512], prior: [uniform, flat], eta: inf, steps: 1, runs: 128}
  # The closed form weights its replicas; literal ones are unweighted.
  - {name: weighting, link: wedge, s: [3, 4], k: 3, d: 24, prior: flat, replicas: [null, 128], eta: inf, steps: 2}
  # Figure 1(b): both learners on both sides of k = √d.
  - {name: paradigm, link: wedge, s: [1, 2], d: 144, k: [2, 4, 7, 12, 21, 40, 76, 144], prior: flat, eta: inf, steps: 2}
  - {name: paradigm-3, link: wedge, s: 3, d: 144, k: [2, 4, 7, 12, 21, 40], prior: flat, eta: inf, steps: 2, runs: 16, budget: 2e7}
  - {name: paradigm-dense, link: wedge, s: [1, 2, 3], d: 144}
  # Conjecture 5.3, along k = d^(3/4).
  - {name: conjecture, link: wedge, s: 1, k: [8, 27, 64, 125, 216], d: k**(4/3), eta: inf, steps: 2}

  # Polynomial links, and baselines.
  - {name: hermite, link: [hermite3, hermite4], d: [16, 64, 256, 1024, 4096], oracle: [modified_loss, batch_reuse]}
  - {name: hermite3-square, link: hermite3, d: [16, 64, 256, 1024, 4096], oracle: square_loss}
  - {name: hermite4-square, link: hermite4, d: [16, 32, 64, 128, 256, 512, 1024, 2048], oracle: square_loss}
  - {name: example-4.4, link: [hermite3, hermite4], d: [8, 16, 32], oracle: hermite_reuse, runs: 8, budget: 2e6}
  - {name: example-4.4-unperturbed, link: [hermite3, hermite4], d: [16, 32, 64, 128], oracle: hermite_reuse, perturb: false, budget: 1e8}
  - {name: poster-vanilla, link: poster, d: [16, 32, 64, 128], oracle: square_loss, perturb: false}
  - {name: poster-reuse, link: poster, d: [16, 32, 64], oracle: batch_reuse}
  - {name: poster-online, link: poster, d: [8, 16, 32], method: online_sgd, budget: 3e7}

  # The other built-in learners, which are held against the lower bounds too. `make map` goes further.
  - {name: one-table, link: wedge, s: 3, d: [16, 32, 64, 128], method: [estimator, gamp], runs: 16, budget: 2e6}
  - {name: one-batch, link: wedge, s: [3, 4], d: [16, 32, 64, 128], batches: fixed}
  - {name: passing, link: wedge, s: [1, 2], d: [128, 256, 512], method: gamp, runs: 16}

  # Ablations.
  - {name: gamma, link: wedge, s: 4, d: 128, gamma: [d**-0.75, d**-0.5, d**-0.25, d**-0.125, 1, 2], runs: 12}
  - {name: replicas, link: wedge, s: 4, d: 24, replicas: [null, 1, 16, 256, 2822], runs: 8}
  - {name: eta, link: wedge, s: 4, d: 64, eta: [0.5, 1, 1.5, 2, 2.5, 4, 8, inf], runs: 48}
  - {name: wrong-sign, link: wedge, s: 4, d: 64, eta: [1, 1.5, 2, 4, 8], flip_sign: true, runs: 8, budget: 2e7}
  - {name: degree, link: wedge, s: 4, d: 32, degree: [2, 3, 4, 5], runs: 8, budget: 2e7}
