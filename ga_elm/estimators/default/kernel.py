"""The kernel member: a kernel ELM with a relevance for each input."""

from ...search.operators.informed import cxBestNeurons, mutRefine
from ..kernel_search import KernelRequest, find_kernel
from .member import Member, Task

# A kernel's settings have no neurons to pool or to refine. The small networks have.
_FOR_NEURONS = ("best_neurons", cxBestNeurons, "refine", mutRefine)


def fit_kernel_member(task: Task) -> Member:
    settings = task.settings
    search = {name: value for name, value in settings.search.items() if value not in _FOR_NEURONS}
    request = KernelRequest("auto", settings.C, settings.n_hidden, search, task.deadline)
    found = find_kernel(task.rows, task.features, request, task.rng)
    member = Member((found.step,), found.unseen, found.run)
    return member._replace(benchmark=task.rmse(member))
