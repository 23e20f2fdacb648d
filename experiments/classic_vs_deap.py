"""Do death-list selection and the per-gene operators beat DEAP's stock ones, and random search?"""

import pandas as pd
from common import study
from scipy.stats import gmean

stock = {"selection": "tournament", "crossover": "two_point", "mutation": "flip_bit"}
variants = {"classic": {}, "all stock": stock, "uniform": {"crossover": "uniform"}}
variants |= {name: {kind: name} for kind, name in stock.items()}  # One stock operator at a time.
result = study(__doc__, variants)

for rows in "train", "test":
    tests = pd.concat(result.tests(name, rows) for name in result.datasets)
    significant = tests[tests.p_holm < 0.05]
    medians = pd.DataFrame([result.losses(name, rows).median() for name in result.datasets])
    summary = {
        "loss / classic's": medians.div(medians.classic, axis=0).apply(gmean),
        "sets classic wins": significant[significant.better == "classic"].worse.value_counts(),
        "sets classic loses": significant[significant.worse == "classic"].better.value_counts(),
    }
    print(f"\n{rows}\n{pd.DataFrame(summary).fillna(0).round(3).to_string()}")
