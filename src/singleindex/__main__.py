"""`python -m singleindex` is the `singleindex` command."""

from singleindex.cli import main

if __name__ == "__main__":
    main()
