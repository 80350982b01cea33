"""`make mutate` is outside CI, so a renamed module or test must not leave its plan stale."""

import tomllib

from helpers import ROOT

PLAN = tomllib.loads((ROOT / "scripts/mutate.toml").read_text())


def test_the_plan_names_modules_and_tests_that_exist():
    areas, text = PLAN["areas"].values(), ""
    for module, tests in (pair for area in areas for pair in area["modules"].items()):
        assert (ROOT / "src/singleindex" / module).is_file()
        text += "".join((ROOT / f"tests/test_{name}.py").read_text() for name in tests)
    assert all(f"def {name}(" in text for name in PLAN["left_out"])
    assert sum(area["mutants"] for area in areas) >= 200
