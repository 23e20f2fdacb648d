"""Studies, the model comparison, and the assessment of one model."""
