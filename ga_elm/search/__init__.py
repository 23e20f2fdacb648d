"""The one loop, with its budget, log and checkpoint."""
