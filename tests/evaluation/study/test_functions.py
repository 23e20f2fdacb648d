import numpy as np
import pytest

from ga_elm import Study, grid, run_study

SMALL = {"evaluations": 400, "population_size": 10, "repeats": 8, "report": False}


def bowl(x):
    return float(np.sum((x - 2) ** 2))


def two_bowls(x):
    return float(x @ x), bowl(x)


def test_a_plain_function_is_minimised_within_its_bounds(tmp_path):
    settings = SMALL | {"shape": 3, "bounds": (0, 1)}
    study = run_study(bowl, [{"algorithm": "de"}], tmp_path, **settings)
    losses = study.losses("bowl")
    assert list(losses) == ["de", "random search"]
    assert losses.de.between(3, 3.1).all()
    assert study.verdict() == "de wins on bowl: its loss is significantly below all others'."
    assert "Test" not in study.report().read_text(encoding="utf-8")
    with pytest.raises(ValueError, match="different datasets"):
        run_study({"bowl": lambda x: x @ x}, [{"algorithm": "de"}], tmp_path, **settings)


def test_bundled_functions_go_by_name(tmp_path):
    variants = grid(algorithm=["cma_es", "ga"])
    study = run_study(["sphere", "ellipsoid"], variants, tmp_path, shape=2, **SMALL)
    assert study.verdict() == "cma_es wins on loss on each of 2 functions."


def test_fronts_are_ranked_on_hypervolume_from_one_reference_point(tmp_path):
    settings = SMALL | {"shape": 6, "bounds": (-5, 5), "encoding": "real"}
    study = run_study(two_bowls, [{"algorithm": "nsga2"}], tmp_path, **settings)
    assert study.verdict().startswith(
        "nsga2 wins on two_bowls: its hypervolume is significantly ab"
    )
    right, top = study.design["scoring"]["two_bowls"]["reference_point"]
    for variant, fronts in Study(tmp_path).fronts("two_bowls").items():
        for front, loss in zip(fronts, study.losses("two_bowls")[variant], strict=True):
            x, y = front[np.argsort(front[:, 0])].clip(max=[right, top]).T
            assert -loss == pytest.approx(np.diff([*x, right]) @ (top - y))
    study.report()
    assert (tmp_path / "figures/1-two_bowls-fronts.pdf").exists()
    with pytest.raises(ValueError, match="different reference_point"):
        run_study(two_bowls, [{"algorithm": "nsga2"}], tmp_path, reference_point=[1, 1], **settings)


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        (bowl, {}, "shape"),
        ("sphere", {"n_hidden": 4}, "n_hidden is a setting for tables"),
        (["sphere", "iris"], {}, "tables or on functions"),
        ("sphere", {"reference_point": [1, 1]}, "this one has 1"),
        (two_bowls, {"shape": 2, "algorithm": "pso"}, "nsga2"),
    ],
)
def test_what_does_not_fit_a_function_is_refused(tmp_path, source, settings, message):
    with pytest.raises(ValueError, match=message):
        run_study(source, [{}], tmp_path / "study", **SMALL | settings)
    assert not (tmp_path / "study").exists()
