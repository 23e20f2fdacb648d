import pytest

from ga_elm import grid, run_study

SMALL = {"evaluations": 60, "population_size": 10, "n_hidden": 4, "repeats": 2, "report": False}
SELECTIONS = grid(selection=["death_list", "tournament"])


@pytest.fixture
def study(data, tmp_path):
    def run(variants=SELECTIONS, out="study", datasets=data, **settings):
        return run_study(datasets, variants, tmp_path / out, **SMALL | settings)

    return run
