import pytest

from ga_elm import grid
from ga_elm.evaluation.study.variants import whole_variants


@pytest.mark.parametrize(
    ("choices", "labels"),
    [
        ({"selection": ["sus", "best"]}, ["sus", "best"]),
        ({"algorithm": ["ga", "pso"]}, ["ga", "pso"]),
        ({}, ["classic"]),
        ({"bits": [8, 8]}, ["bits=8"]),
        (
            {"crossover": ["per_gene", "two_point"], "crossover_rate": [0.2, 0.8]},
            [
                "crossover=per_gene, crossover_rate=0.2",
                "crossover=per_gene, crossover_rate=0.8",
                "crossover=two_point",
            ],
        ),
        (
            {"algorithm": ["pso", "de"], "inertia": [0.4, 0.7]},
            ["algorithm=pso, inertia=0.4", "algorithm=pso, inertia=0.7", "algorithm=de"],
        ),
        (
            {"p": [1, 5], "activation": ["p", "tanh"]},
            ["p=1, activation=p", "activation=tanh", "p=5, activation=p"],
        ),
    ],
)
def test_a_grid_has_no_copies_and_labels_say_what_differs(choices, labels):
    assert list(whole_variants(grid(**choices), {})) == labels


def test_a_grid_keeps_a_setting_that_only_a_shared_operator_uses():
    variants = whole_variants(grid(tournament_size=[2, 5]), {"selection": "tournament"})
    assert list(variants) == ["tournament_size=2", "tournament_size=5"]


def test_sweeping_a_setting_that_nothing_uses_is_refused():
    with pytest.raises(ValueError, match="does not use crossover_rate"):
        whole_variants(grid(crossover="two_point", crossover_rate=[0.2, 0.8]), {})
