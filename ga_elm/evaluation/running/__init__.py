"""Runs any picklable tasks here, in local processes or on Dask, and stores each as it ends."""

from .store import Store, file_name
from .tasks import Outcome, Task, check_jobs, run_tasks

__all__ = ["Outcome", "Store", "Task", "check_jobs", "file_name", "run_tasks"]
