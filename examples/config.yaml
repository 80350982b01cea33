# snakemake --configfile examples/config.yaml --directory build/examples
# Python files are looked for beside the config that names them.
sweeps:
  - name: own link, own oracles
    link: links.py:noisy_phase
    oracle: [modified_loss, "oracles.py:squashed", "oracles.py:saturating"]
    perturb: false
    d: [24, 48]
    runs: 8

  - name: own methods
    link: abs(x)
    method: [network, "methods.py:heavy_ball", "methods.py:spectral"]
    options: {beta: [0, 0.9]} # goes to the methods that take it
    d: [24, 48]
    runs: 8
