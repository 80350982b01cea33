# Train the cells of config.yaml, make the tables, and draw the figures.
# The rules are those of the installed package. Rules of your own can go at the end.

from singleindex.project import RULES


include: RULES


rule all:
    default_target: True
    input:
        session.everything,
