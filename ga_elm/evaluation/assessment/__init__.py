"""One model, trained on a table and judged on held-out rows: what `ga-elm fit` does."""

from .assess import Assessment, assess
from .results import write_results

__all__ = ["Assessment", "assess", "write_results"]
