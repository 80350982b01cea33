"""The `singleindex` command."""

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from singleindex import api, project
from singleindex.errors import InputError, plain_warnings
from singleindex.experiments.config import read_config, single_cell
from singleindex.model.spectrum import TOLERANCE

_LINK = "wedge, poster, hermite3, hermite4, a formula in x, or file.py:function"
_SETTINGS = {
    "link": f"{_LINK} (default: wedge)",
    "s": "generative exponent of a wedge, 1 to 8",
    "noise": "standard deviation of Gaussian label noise (default: 0)",
    "oracle": "modified_loss (default), square_loss, agnostic, batch_reuse or file.py:function",
    "degree": "Hermite degree p of the oracle (default: the link's exponent less 1)",
    "d": "dimension",
    "steps": "steps T (default: ⌈2 log₂ d⌉, or 3 if sparse)",
    "eta": "step size (default: 2.5)",
    "gamma": "weight of the neuron in its replicas (default: d^(-1/4), or k^(-1/2))",
    "n": "batch size",
    "k": "sparsity (default: a dense signal)",
    "prior": "uniform (default) or flat, for a sparse signal",
    "neurons": "width M (default: 16)",
    "replicas": "use L literal replicas (default: the closed form for infinitely many)",
    "sampler": "explicit or projected (default: projected where it applies)",
    "runs": "independent runs (default: 16, or 32 if sparse)",
    "seed": "(default: 0)",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="singleindex", description="Learn Gaussian single-index models.")
    parser.add_argument("--version", action="version", version=version("singleindex"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        run: Callable[..., None], settings: str = "", required: str = "", switches: str = ""
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            run.__name__.lstrip("_"),
            help=run.__doc__,
            description=run.__doc__,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,  # a later flag must not break an abbreviation
        )
        sub.set_defaults(run=run)
        for key in settings.split():
            sub.add_argument(f"--{key}", help=_SETTINGS[key], required=key in required.split())
        if "perturb" in switches:
            text = "perturb the weights (default: yes, except for batch_reuse)"
            sub.add_argument("--perturb", action=argparse.BooleanOptionalAction, help=text)
        if "json" in switches:
            sub.add_argument("--json", dest="as_json", action="store_true", help="print JSON")
        return sub

    command(_exponents, "s noise", switches="json").add_argument("link", help=_LINK)
    command(_check, "link s noise oracle degree", switches="json")
    command(_predict, "link s noise oracle d steps eta gamma", "d", "perturb json")
    train = command(_train, " ".join(_SETTINGS), "d n", "perturb")
    train.add_argument("--out", help="write the Parquet log here")
    command(_plan).add_argument("config", type=Path, help="a config file")
    command(_init).add_argument("folder", type=Path, help="where to make it")
    return parser


def _exponents(as_json: bool = False, **settings: Any) -> None:
    """Compute a link's generative and information exponents."""
    found = api.exponents(**settings)
    if as_json:
        return print(json.dumps(found))
    print(f"generative exponent   s* = {found['generative']}")
    print(f"information exponent  k* = {found['information'] or 'over 10'}\n\n s  lambda_s^2")
    for s, value in enumerate(found["lambda2"], 1):
        print(f"{s:2}  {value:.4f}" if value > TOLERANCE else f"{s:2}  0 (under {TOLERANCE:g})")


def _check(
    as_json: bool = False, link: str = "wedge", oracle: str = "modified_loss", **settings: Any
) -> None:
    """Test whether an oracle is high-pass for a link (the poster's Assumption 1)."""
    found = api.check(link, oracle, **settings)
    if as_json:
        return print(json.dumps(found))
    s, correlation = found["generative"], found["correlation"]
    print(f"generative exponent s* = {s}\n\n j  size of psi_j")
    for j, size in enumerate(found["sizes"]):
        print(f"{j:2}  {size:.3f}{'  must be 0' if j <= s - 2 else ''}")
    sign = "zero" if correlation**2 <= TOLERANCE else "positive" if correlation > 0 else "negative"
    if oracle.strip().lower() == "agnostic":
        sign = "root mean square; each neuron has its own sign"
    print(f"\ncorrelation of psi_{s - 1} with zeta_{s}: {correlation:.3f} ({sign})")
    print(f"high-pass: {'yes' if found['high_pass'] else 'no'}")
    if found["exponent"] is None:
        return print("expect no learning: the gradient holds no signal")
    perturbed, unperturbed = found["exponent"], found["exponent_unperturbed"]
    print(f"expect n* ~ d^{perturbed:g} with perturbation, and d^{unperturbed:g} without")


def _predict(as_json: bool = False, **settings: Any) -> None:
    """Predict the batch size n* at which half of the neurons succeed."""
    value = api.predict(**settings)
    print(json.dumps({"n_star": value}) if as_json else f"predicted n* = {value:.3g}")


def _train(out: str | None = None, **settings: Any) -> None:
    """Train at one batch size."""
    with plain_warnings():  # now, not after the training
        cell = single_cell(settings)
    log = api.train_cell(cell, out)
    final = log.loc[log["step"] == cell.steps, "alignment"].abs()
    share = (final >= cell.success_level).mean()
    print(f"{share:.0%} of neurons succeeded; mean final |alignment| {final.mean():.3f}")


def _plan(config: Path) -> None:
    """List a config's cells with their estimated cost, without training."""
    from singleindex.workflow.plan import Plan

    plan = Plan(read_config([config]))
    print(f"{'CPU-s':>9} {'MB':>6} {'jobs':>4}  cell")
    for key, entry in dict(zip(plan.keys, plan.config.entries, strict=True)).items():
        cost, what = plan.costs[key], ", ".join(filter(None, [str(entry.cell), entry.variant]))
        print(
            f"{cost.seconds:9.0f} {cost.megabytes:6.0f} {plan.parts(key):4}  {entry.sweep}: {what}"
        )
    hours = sum(cost.seconds for cost in plan.costs.values()) / 3600
    peak = max(cost.megabytes for cost in plan.costs.values())
    print(
        f"\n{len(plan.cells)} cells, about {hours:.3g} CPU-hours, peak memory {peak:.0f} MB a job"
    )


def _init(folder: Path) -> None:
    """Make a project folder in which `snakemake --cores all` runs its config.yaml."""
    project.init(folder)
    print(f"Made {folder}. Edit config.yaml there, then run: snakemake --cores all")


def _protect_formulas(arguments: Sequence[str]) -> list[str]:
    """argparse takes `-x**2` for a flag, unless it holds a space. Our only short flag is -h."""
    return [
        f" {word}" if word[:1] == "-" and word[:2] not in ("--", "-h") else word
        for word in arguments
    ]


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        words = _protect_formulas(sys.argv[1:] if arguments is None else arguments)
        parsed = vars(_parser().parse_args(words))
        with plain_warnings():
            parsed.pop("run")(**parsed)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
