"""Whether the sliced peers have their best number of slices, on the links of `make compare`."""

from pathlib import Path
from typing import Any

from estimator_accuracy import row, run_parts

from singleindex import train

PEERS = Path(__file__).parents[1] / "examples/peers.py"
SLICES = [2, 3, 4, 6, 10, 15]


def slices() -> None:
    """The median alignment of 100 runs, at about the n where the peer starts to succeed."""
    row("peer", "d", "n", *(f"{count} slices" for count in SLICES), rule=True)
    for peer, s, d, n in [("SIR", 1, 16, 32), ("SIR", 1, 64, 114), ("SAVE", 2, 16, 100)]:
        settings: dict[str, Any] = {
            "s": s,
            "d": d,
            "n": n,
            "runs": 100,
            "method": f"{PEERS}:{peer}",
        }
        logs = (train(**settings, options={"slices": count}) for count in SLICES)
        medians = (log.query("step == 1")["alignment"].abs().median() for log in logs)
        row(peer, d, n, *(f"{median:.3f}" for median in medians))


if __name__ == "__main__":
    run_parts(__doc__, slices)
