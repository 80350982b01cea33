"""The columns of the tables that may have no rows. docs/formats.md says what they mean."""

from singleindex.analysis.series import NAMING_COLUMNS
from singleindex.experiments.settings import LINK_COLUMNS


def _estimate(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high"]


SLOPE, SLOPE_FIRST, SLOPE_LARGEST = map(_estimate, ("slope", "slope_first", "slope_largest"))
SLOPE_TOTAL, ALL_SIZES = map(_estimate, ("slope_total", "all_sizes"))

SLOPE_COLUMNS = [
    *("sweep", *NAMING_COLUMNS, "axis", "d_rule"),
    *SLOPE_TOTAL,
    *(*SLOPE, "slope_theory", "fit_min", "fit_max", "points", *SLOPE_FIRST, *SLOPE_LARGEST),
    *("told", "series"),
]
CURVE_COLUMNS = [
    *("cell", "n", "runs", "success", "mean_alignment", "support_found", "step_constant"),
    *("samples", "score", "best_alignment", "top8_alignment"),
    *("alignment_low", "alignment_high", "sampler", "label"),
]
FIXED_COLUMNS = ["cell", "n", "run", "share", "error", "steps_needed"]
TRAJECTORY_COLUMNS = ["cell", "n", "step", "q10", "q25", "median", "q75", "q90", "quantity"]
THEORY_COLUMNS = [
    *("series", "d", "k", "n_theory", "total_theory", "local_slope"),
    *("law_theory", "slope_without_logs", "far_slope"),
]
PREDICTION_COLUMNS = ["s", "perturb", "d", "n_theory", "local_slope"]
CONTOUR_COLUMNS = ["cell", "metric", "level", *_estimate("n_contour")]
PASSING_COLUMNS = [*LINK_COLUMNS, "samples_per_d", "alignment_theory"]
TIMING_COLUMNS = ["sweep", "cell", *NAMING_COLUMNS, "status", "at_n", "seconds"]
