"""An example of an operator that adapts to the run so far."""

from ..encodings.base import Encoding, Individual
from ..encodings.individual import codec_of
from ..run import Run
from .mutation import mutPerGene


def mutAdaptive(
    individual: Individual,
    run: Run | None = None,
    patience: float = 5,
    codec: Encoding | None = None,
) -> tuple[Individual]:
    """`mutPerGene`, changing few genes while the run improves and more while it is stuck.

    Parameters
    ----------
    individual : individual
    run : Run, optional
        The run so far, which `evolve` supplies. DEAP's loops do not, and the rate then stays low.
    patience : float
        One more gene changes, on average, for every so many generations with no improvement.
        The count starts from one, and ends at half of the genes.
    codec : Codec, optional
        By default the individual's own.

    Returns
    -------
    (individual,)
    """
    codec = codec_of(individual, codec)
    stuck_for = run.generation - run.last_improved if run else 0
    genes_to_change = min(1 + stuck_for / patience, codec.size / 2)
    return mutPerGene(individual, genes_to_change / codec.size, codec=codec)
