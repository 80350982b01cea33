# Snakemake applies this to every run in the project, on top of any --profile.
cores: all
keep-going: true # one failing cell does not stop the others
rerun-incomplete: true # after a kill, the same command finishes the run
nolock: true # the Snakefile takes a lock that a killed run cannot leave behind
rerun-triggers: [mtime, params, code] # splitting a finished cell in other parts changes nothing
scheduler: greedy
