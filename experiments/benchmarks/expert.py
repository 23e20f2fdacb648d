"""The classic GA-ELM as an expert would write it in NumPy alone: the hardest peer to beat.

It works in float32 and in place, on blocks that fit the cache, with a gene as one integer and
operators that act on the whole population. It checks nothing, and promises no precision.
"""

import numpy as np
from peers import BITS, POPULATION

RIDGE = 10  # 1 / C.
SURVIVORS = 15  # At a death rate of 0.7.
CROSSOVER_RATE = 0.5  # Of each gene.
MUTATED_GENES = 8
BLOCK_VALUES = (2**16, 2**18)  # Hidden values at a time. Which is best depends on the shape.
# Below the first the p-activation is linear, and above the second it is flat. Between them,
# x¹⁸ neither overflows nor is denormal.
LEAST_SQUARE = 1e-3
MOST_SQUARE = 1e3


def activate(H, square, power):
    """Replace H by H (1 + H¹⁸)^(−1/18). The other arrays are scratch space."""
    np.square(H, out=square)
    square.clip(LEAST_SQUARE, MOST_SQUARE, out=square)
    np.square(square, out=power)
    np.square(power, out=power)
    np.square(power, out=power)
    power *= square
    power += 1
    np.log(power, out=power)
    power *= -1 / 18
    H *= np.exp(power, out=power)


def split_rows(X, y, neurons, block_values):
    """For each block: its inputs, a buffer for [H, y]ᵀ, and scratch space."""
    count = -(-len(X) * neurons // block_values)
    table = np.c_[X, np.ones(len(X)), y].astype(np.float32)
    buffers = {}
    blocks = []
    for rows in np.array_split(table, count):
        if len(rows) not in buffers:
            buffers[len(rows)] = np.empty((3, neurons + 1, len(rows)), np.float32)
        blocks.append((rows.T.copy(), *buffers[len(rows)]))
    return blocks


def squared_errors(Ws, blocks):
    """Each network's sum of squared residuals, from the Gram matrix of [H, y]."""
    networks, neurons, _ = Ws.shape
    grams = np.zeros((networks, neurons + 1, neurons + 1))
    for columns, design, square, power in blocks:
        design[-1] = columns[-1]
        H = design[:-1]
        for W, gram in zip(Ws, grams, strict=True):
            np.matmul(W, columns[:-1], out=H)
            activate(H, square[:-1], power[:-1])
            gram += design @ design.T
    moments = grams[:, :-1, -1:]
    beta = np.linalg.solve(grams[:, :-1, :-1] + RIDGE * np.eye(neurons), moments)
    return grams[:, -1, -1] - (beta * (moments + RIDGE * beta)).sum(axis=(1, 2))


def breed(genes, errors, rng):
    """Death-list selection, per-gene crossover and per-gene mutation."""
    survivors = errors.argsort()[:SURVIVORS]
    stand_ins = rng.choice(survivors, POPULATION - SURVIVORS)
    children = genes[rng.permutation(np.append(survivors, stand_ins))]

    mothers, fathers = np.split(children, 2)
    cuts = rng.integers(1, BITS, mothers.shape, np.uint16)
    tails = (2**BITS - 1) << cuts
    swapped = (mothers ^ fathers) & tails * (rng.random(mothers.shape) < CROSSOVER_RATE)
    mothers ^= swapped
    fathers ^= swapped

    places = rng.integers(genes.shape[1], size=(POPULATION, MUTATED_GENES))
    flips = 1 << rng.integers(BITS, size=places.shape, dtype=np.uint16)
    children[np.arange(POPULATION)[:, None], places] ^= flips
    return children


def run_numpy(X, y, neurons, generations, block_values):
    rng = np.random.default_rng(0)
    blocks = split_rows(X, y, neurons, block_values)
    genes = rng.integers(2**BITS, size=(POPULATION, neurons * (X.shape[1] + 1)), dtype=np.uint16)
    for _ in range(generations + 1):
        Ws = genes.reshape(POPULATION, neurons, -1) * np.float32(2 / (2**BITS - 1)) - 1
        genes = breed(genes, squared_errors(Ws, blocks), rng)
    return POPULATION * (generations + 1)
