"""The model comparison: the usual models and the ELMs, on the same splits."""

from .models import standard_models
from .results import Comparison
from .run import compare_models

__all__ = ["Comparison", "compare_models", "standard_models"]
