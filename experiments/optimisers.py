"""Which optimiser should train an ELM on this data, by training loss, test loss and time?"""

from common import study
from scipy.stats import gmean

variants = {
    "classic GA": {},
    "real GA": {"encoding": "real"},
    "DE": {"algorithm": "de"},
    "PSO": {"algorithm": "pso"},
    "CMA-ES": {"algorithm": "cma_es"},
    "grey wolf": {"algorithm": "gwo"},
    "whale": {"algorithm": "woa"},
    "sparrow search": {"algorithm": "ssa"},
}
result = study(__doc__, variants)

columns = ["train_loss", "test_loss", "seconds"]
medians = result.runs.groupby(["dataset", "variant"], sort=False)[columns].median()
print(f"\nMedians\n{medians.to_string(float_format='{:.4g}'.format)}")

# Data sets have different units, so only ratios can be averaged over them.
ratios = medians.div(medians.xs("classic GA", level="variant"), level="dataset")
summary = ratios.groupby("variant", sort=False).agg(gmean)
print(f"\nRelative to the classic GA (geometric means)\n{summary.round(3).to_string()}")
