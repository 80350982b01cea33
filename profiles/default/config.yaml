# Snakemake applies this to every run in the project, on top of any --profile.
keep-going: true # one failing cell does not stop the others
keep-incomplete: true # outputs are written whole, so a failed batch can keep its finished cells
rerun-incomplete: true # after a kill, the same command finishes the run
nolock: true # the Snakefile takes a lock that a killed run cannot leave behind
rerun-triggers: [mtime, params, code] # splitting a finished cell in other parts changes nothing
scheduler: greedy

# Name the line of a fault in a --configfile, which Snakemake reads before the Snakefile.
__use_yte__: true
__definitions__:
  - from singleindex.workflow import configfiles, internals
  - configfiles.check()

cores: ?internals.default_cores() # all, unless your own profile sets cores
