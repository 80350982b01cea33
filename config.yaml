# The default experiment. docs/config.md explains every key. A list is an axis of the grid.
# Each counted series also gets anchors on real samples, which the workflow chooses.
seed: 0

sweeps:
  # Theorem 4.2: n = d^(s*/2). A counted batch costs the same at any n and d.
  - &dense
    name: dense
    link: [wedge, poster]
    s: [1, 2, 3, 4, 5, 6]
    d: [16, 64, 128, 1000, 1e4, 3e4, 1e5, 3e5, 1e6]
    oracle: modified_loss
    sampler: counted

  # The same learner on real samples, for their own slope.
  - &real-dense {name: real, link: wedge, s: [1, 2, 3], d: [64, 256, 1024], neurons: 4, runs: 16, precision: 0.08}
  - {<<: *real-dense, name: real-hard, s: [4, 5], d: [32, 64, 128]}
  - {<<: *real-dense, name: real-6, s: 6, d: [16, 32, 64], precision: 0.1}

  # Theorem 5.1: n = k^s*, in Algorithm 2's first step. Along this line ln(d/k) is constant.
  - &sparse
    name: sparse
    link: wedge
    s: [1, 2, 3, 4]
    k: [8, 16, 32, 64, 128]
    d: 1024*k
    prior: flat
    eta: inf
    steps: 1
    sampler: counted
    runs: 32
  - &uniform {<<: *sparse, name: uniform, prior: uniform, k: [16, 32, 64, 128, 256], runs: 192}

  # The theorem needs k = o(√d). Along this line k²/d stays small.
  - {<<: *sparse, name: sparse-square, d: 64*k**2}
  - {<<: *uniform, name: uniform-square, d: 64*k**2}

  # Real samples: the first step under the flat prior, and both steps under the paper's.
  - &real-sparse {<<: *sparse, name: real-sparse, s: [1, 2], k: [4, 8, 16, 32], d: 32*k, sampler: null, runs: 12, precision: 0.08}
  - {<<: *real-sparse, name: real-sparse-3, s: 3, k: [4, 8, 16]}
  - {<<: *real-sparse, name: both-steps, s: [1, 2, 3], k: [4, 8, 16], prior: uniform, steps: 2, runs: 48, precision: 0.1}

  # The ladder: each of the two ingredients, alone and together.
  - &ladder
    name: ladder
    link: gap
    s: 3
    information: 5
    d: [12, 16, 64, 300, 1000, 3000, 1e4, 3e4]
    oracle: [square_loss, modified_loss]
    perturb: [false, true]
    sampler: counted
    neurons: 64
  # With neither, the usual anchors run out of budget before they are precise.
  - {<<: *ladder, name: real-ladder, oracle: square_loss, perturb: false, d: [4, 8, 16], sampler: null, neurons: 16, runs: 32, precision: 0.1}

  # How many replicas L it takes. The sweep `dense` has L = ∞.
  - {<<: *dense, name: replicas, link: wedge, s: 4, replicas: [500, d, d**1.5], d: [16, 32, 1000, 1e4, 3e4, 1e5, 3e5, 1e6]}

  # The theorem's own γ, its larger steps, and no perturbation.
  - &far {<<: *dense, name: its-gamma, link: wedge, s: [3, 4, 5], gamma: (log(d)/d)**0.25, d: [1000, 1e4, 1e5, 1e6, 1e7], runs: 8}
  - {<<: *far, name: its-eta, s: 4, gamma: null, eta: 8}
  - {<<: *far, name: endless-eta, s: 4, gamma: null, eta: inf}
  - {<<: *dense, name: unperturbed, link: wedge, s: 4, perturb: false, d: [1000, 1e4, 3e4, 1e5, 3e5, 1e6], neurons: 48}

  # Corollary 4.7, with the paper's random loss and with ours. The paper draws one loss for a run.
  - &blind {<<: *dense, name: blind, link: [gap, poster], s: 3, information: 5, oracle: agnostic, d: [1e4, 1e5, 1e6]}
  - {<<: *blind, name: random-loss, link: poster, s: null, information: null, oracle: random_loss, d: &wide [1e4, 1e5, 1e6, 1e7, 1e8], neurons: 4, runs: 24}
  - {<<: *blind, name: random-loss-gap, link: gap, oracle: random_loss, d: *wide, neurons: 1, runs: 192}

  # Corollary 4.5, with Example 4.4's oracle. At s* = 2, σ′ = (h_0 + h_1)/2 stands for one draw.
  - {name: reuse, link: hermite3, oracle: hermite_reuse, d: [1e4, 3e4, 1e5, 3e5, 1e6], sampler: counted, neurons: 2, runs: 24}
  - &reuse {name: reuse-2, link: hermite2, oracle: hermite_reuse, activation: x/2+x**2/4, perturb: [true, false], d: [64, 256, 1024, 4096, 16384], neurons: 8, runs: 4, precision: 0.08}
  - {<<: *reuse, name: reuse-centred, oracle: hermite_reuse_centred, perturb: null}

  # The square loss on a polynomial link.
  - {<<: *far, name: square, link: hermite3, s: null, gamma: null, oracle: square_loss, d: *wide}

  # Where n is of the order of d, real samples reach far enough by themselves.
  - {name: polynomial, link: [hermite3, hermite4], d: [20, 64, 200, 640, 2000, 6400]}
  - {name: our-reuse, link: [hermite3, hermite4], oracle: batch_reuse, d: [64, 200, 640]}
  - {name: conjecture, link: wedge, s: 1, k: [8, 16, 32, 64, 128], d: k**(4/3), eta: inf, steps: 1, runs: 192}

  # Appendix C.1.4: activations with a lower degree r. The sweep `dense` has r = s*.
  - &low {<<: *dense, name: lower-3, link: wedge, s: 3, activation: [x+He3(x), He2(x)+He3(x)], d: [1e4, 3e4, 1e5, 3e5, 1e6], runs: 8}
  - {<<: *low, name: lower-4, s: 4, activation: [x+He4(x), He2(x)+He4(x), He3(x)+He4(x)], d: &middle [1000, 3000, 1e4, 3e4, 1e5]}
  - {<<: *low, name: lower-5, s: 5, activation: [He3(x)+He5(x), He4(x)+He5(x)], d: *middle}
  - {<<: *low, name: lowest-5, s: 5, activation: [x+He5(x), He2(x)+He5(x)], d: [500, 1500, 5000, 15000, 5e4]}

  # Everyday activations. ReLU has the sign that suits wedge 4, as the Hermite activation has.
  - {<<: *low, name: tanh, activation: tanh(x), perturb: [true, false], d: *middle}
  - {<<: *low, name: relu, s: 4, activation: -relu(x), perturb: [true, false], d: [100, 300, 1000, 3000, 1e4]}
  - {<<: *low, name: unperturbed-3, activation: null, perturb: false, d: *middle, neurons: 48}

  # The second layer: the largest a that succeeds at 4n*, with one neuron and with 16.
  - &layer {name: layer, link: wedge, s: [2, 3, 4, 5], d: [100, 1e4, 1e6], find_scale: 4, sampler: counted, neurons: 1, runs: 32}
  - {name: wide-layer, link: wedge, s: [2, 3], d: [32, 128, 512], find_scale: 4, runs: 12}
  - {name: wide-layer-hard, link: wedge, s: [4, 5], d: [20, 32, 64], find_scale: 4, runs: 12}

  # The rest of Theorem 4.2: runs at a fixed multiple of d^(s*/2), and its L, γ and η.
  - {<<: *dense, name: theorem, link: wedge, s: [3, 4], d: [128, 1e4, 1e6], n: 2*d**(s/2), search: false}
  - &literal {name: literal, link: wedge, s: 4, d: 16, replicas: [null, 1, 16, 1024], neurons: 4, runs: 24}
  - {<<: *literal, name: gamma, d: 64, replicas: null, runs: 48, gamma: [d**-0.5, d**-0.25, 1, 2]}
  - {<<: *literal, name: eta, d: 64, replicas: null, runs: 48, eta: [0.5, 1, 2.5, 4, 8, inf]}

  # The rest of Theorem 5.1: d at a fixed k, what perturbation buys, and Figure 1(b).
  - {<<: *uniform, name: fixed-k, s: 3, k: 8, d: [100, 1000, 1e4, 1e5, 1e6]}
  - {<<: *sparse, name: bare, s: 3, d: 64*k**2, perturb: false}
  - {<<: *sparse, name: bare-fixed-k, s: 3, k: 8, d: [64, 256, 1024, 4096], perturb: [true, false], runs: 128}
  - {name: paradigm, link: wedge, s: [1, 2], d: 128, k: [2, 5, 11, 32, 128], prior: flat, eta: inf, steps: 2}
  - {name: paradigm-3, link: wedge, s: 3, d: 128, k: [2, 5, 11, 20], prior: flat, eta: inf, steps: 2, runs: 16}

  # The paper's link with no noise, over a grid of (d, n).
  - {name: phase, link: poster, d: [23, 32, 45, 91, 181], n: [32, 128, 512, 2048, 8192, 32768], runs: 8}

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
  - &past {<<: *paper, name: past, search: true, n: null, d: [32, 78, 200, 499]}
  - {<<: *past, name: past-endless, replicas: null}
  - {<<: *past, name: past-unperturbed, replicas: null, perturb: false}
  - {<<: *past, name: past-reversed, replicas: null, flip_sign: true}
