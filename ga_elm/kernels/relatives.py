"""The Gram matrices of networks that share neurons, as the relatives in a GA do.

A neuron that several networks have in the same place is computed once. An entry of a Gram matrix
is copied if a recent network had both of its neurons. Each entry is still the sum that
`design.add_gram` forms, in the same order, so that neither saving changes a digit.
"""

import math
import threading
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..runtime.threads import thread_map
from ..runtime.types import Floats, Indices, Mask
from .activations import CompiledActivation
from .compiled import kernel
from .design import complete_design, empty_gram, fill_hidden, weigh_rows
from .draws import random_word
from .intrinsics import lowest_set_bit, to_bits
from .rows import Rows
from .tiles import TILE, TILE_COLUMNS, add_dots, aligned_zeros

Words: TypeAlias = NDArray[np.uint64]

CACHE_BYTES = 2**26
_MOST_NETWORKS = 64  # One for each bit of a word.
_NEURONS_AT_ONCE = 32  # Their pre-activations stay in the cache until they are activated.
_LEAST_REPEATED = 0.2  # The share of the neurons that must be copies of others.
_CONSTANT = 1  # The digest of the design's ones and targets. That of an empty slot is 0.


def cache_capacity(size: int) -> int:
    """How many Gram matrices of this size a cache holds."""
    return min(_MOST_NETWORKS, CACHE_BYTES // (8 * (size + TILE) ** 2))


def are_related(Ws: Floats) -> bool:
    """Whether networks from `crew.as_stack` share enough neurons to repay the bookkeeping."""
    digests = np.zeros(Ws.shape[:2], np.uint64)
    _digest(Ws, 0, digests)
    repeats = np.count_nonzero(np.diff(np.sort(digests, axis=None)) == 0)
    return bool(repeats >= _LEAST_REPEATED * digests.size)


class _Plan(NamedTuple):
    """The work of one thread on some networks. Each lists its design's rows rarest first."""

    shared: Floats  # The weights of the neurons that more than one of the networks has.
    own: Floats  # Those of the others, network by network.
    own_starts: Indices
    pool: Floats  # For one block: the design of the shared neurons, then one network's own.
    picks: Indices  # For each network, its list as rows of the pool.
    ranks: Indices  # For each network and row of its design: the place in that list,
    holders: Words  # and a bit for each network in the cache that has the row too.
    missing: Mask  # For each network, the tiles that have an entry which the cache lacks.
    sums: Floats  # For each network, its Gram matrix in the listed order.


class GramCache:
    """The Gram matrices of the latest networks on some float32 rows. Hold `lock` while using it.

    A neuron is known by a 64-bit digest of its weights and its place. The chance that two are
    confused is about 1e-15 for each network.
    """

    def __init__(self, rows: Rows, neurons: int, first_neuron: int) -> None:
        size = first_neuron + neurons + rows.n_outputs
        self.capacity = cache_capacity(size)
        self.lock = threading.Lock()
        self._rows = rows
        self._neurons = slice(first_neuron, first_neuron + neurons)
        self._size = size
        self.reset()

    def reset(self) -> None:
        """Start afresh. After Ctrl-C, other threads may still be writing to the old arrays."""
        self._digests = np.zeros((self.capacity, self._size), np.uint64)
        self._grams = np.zeros((self.capacity, *empty_gram(self._size).shape))
        self._stored = 0
        # Kept between calls, as fresh memory takes longer to touch than to fill.
        self._sums = np.zeros(self._grams.shape)
        self._results = np.zeros(self._grams.shape)

    def __reduce__(self) -> tuple[type, tuple[Rows, int, int]]:
        """A copy starts empty."""
        neurons = self._neurons
        return GramCache, (self._rows, neurons.stop - neurons.start, neurons.start)

    def grams(
        self, Ws: Floats, activation: CompiledActivation, workers: int, blocks_at_once: int
    ) -> Floats:
        """`design.gram_matrix` for up to `capacity` networks from `crew.as_stack`.

        Only lower triangles count, and the next call overwrites them. The activation must always
        be the same. Ctrl-C is heard after every `blocks_at_once`.
        """
        first_neuron = self._neurons.start
        if len(Ws) > self.capacity or first_neuron + Ws.shape[1] != self._neurons.stop:
            raise ValueError(f"this cache cannot take networks of shape {Ws.shape}")
        digests = np.full((len(Ws), self._size), _CONSTANT, np.uint64)
        _digest(Ws, first_neuron, digests)
        grams = self._results[: len(Ws)]
        sums = self._sums[: len(Ws)]
        cached = self._grams
        share = math.ceil(len(Ws) / workers)
        groups = [slice(start, start + share) for start in range(0, len(Ws), share)]
        parts = self._rows.parts(blocks_at_once)
        plans: dict[int, _Plan] = {}

        def work(part: Rows, group: slice) -> None:
            if part is parts[0]:
                plans[group.start] = self._plan(Ws[group], digests[group], sums[group])
            plan = plans[group.start]
            _add_missing(part, activation, first_neuron, plan)
            if part is parts[-1]:
                _assemble(plan, cached, grams[group])

        for part in parts:
            thread_map(partial(work, part), groups)
        self._store(digests, grams)
        return grams

    def _plan(self, Ws: Floats, digests: Words, sums: Floats) -> _Plan:
        networks, size = digests.shape
        neurons = self._neurons
        outputs = self._rows.n_outputs
        _, first_seen, kinds, counts = np.unique(digests[:, neurons].ravel(), True, True, True)
        kinds = kinds.reshape(networks, -1)
        is_shared = counts > 1
        shared = Ws.reshape(-1, Ws.shape[2])[first_seen[is_shared]]
        is_own = ~is_shared[kinds]
        own_counts = is_own.sum(axis=1)

        own_row = neurons.start + len(shared) + outputs
        shared_rows = neurons.start + is_shared.cumsum() - 1
        own_rows = own_row + is_own.cumsum(axis=1) - 1
        picks = np.zeros((networks, size), np.intp)
        picks[:, neurons] = np.where(is_own, own_rows, shared_rows[kinds])
        picks[:, neurons.stop :] = np.arange(own_row - outputs, own_row)

        # Listing rare neurons together packs the missing entries into few tiles.
        holders = np.zeros((networks, size), np.uint64)
        known_partners = np.zeros((networks, size), np.intp)
        _find_holders(digests, self._digests, holders, known_partners)
        order = known_partners.argsort(axis=1)
        padded = self._grams.shape[1]
        missing = np.zeros((networks, padded // TILE, padded // TILE_COLUMNS), bool)
        _mark_missing(np.take_along_axis(holders, order, axis=1), missing)
        sums.fill(0)
        return _Plan(
            shared=shared,
            own=Ws[is_own],
            own_starts=np.append(0, own_counts.cumsum()),
            pool=aligned_zeros((own_row + own_counts.max(), self._rows.width), np.float32),
            picks=np.take_along_axis(picks, order, axis=1),
            ranks=order.argsort(axis=1),
            holders=holders,
            missing=missing,
            sums=sums,
        )

    def _store(self, digests: Words, grams: Floats) -> None:
        """Replace the oldest networks."""
        slots = (self._stored + np.arange(len(grams))) % self.capacity
        self._grams[slots] = grams
        self._digests[slots] = digests
        self._stored += len(grams)


@kernel
def _digest(Ws: Floats, first_neuron: int, digests: Words) -> None:
    networks, neurons, inputs = Ws.shape
    for network in range(networks):
        for neuron in range(neurons):
            digest = np.uint64(0)
            for k in range(inputs):
                seed = int(to_bits(Ws[network, neuron, k]))
                digest ^= random_word(seed, neuron * inputs + k)
            digests[network, first_neuron + neuron] = digest


@kernel
def _find_holders(digests: Words, cached: Words, holders: Words, known_partners: Indices) -> None:
    """Also count, for each row of a design, the entries of its Gram matrix that are cached."""
    networks, size = digests.shape
    for network in range(networks):
        for slot in range(len(cached)):
            bit = np.uint64(1) << np.uint64(slot)
            for i in range(size):
                is_held = cached[slot, i] == digests[network, i]
                holders[network, i] |= bit if is_held else np.uint64(0)
        for i in range(size):
            known = 0
            for j in range(size):
                known += 1 if holders[network, i] & holders[network, j] else 0
            known_partners[network, i] = known


@kernel
def _mark_missing(holders: Words, missing: Mask) -> None:
    networks, size = holders.shape
    for network in range(networks):
        for i in range(size):
            for j in range(i + 1):
                is_missing = not holders[network, i] & holders[network, j]
                missing[network, i // TILE, j // TILE_COLUMNS] |= is_missing


@kernel
def _add_missing(
    rows: Rows, activation: CompiledActivation, first_neuron: int, plan: _Plan
) -> None:
    pool = plan.pool
    shared_values = pool[first_neuron : first_neuron + len(plan.shared)]
    own_row = first_neuron + len(plan.shared) + rows.targets.shape[1]
    for block in range(len(rows.inputs)):
        inputs = rows.inputs[block]
        for start in range(0, len(plan.shared), _NEURONS_AT_ONCE):
            stop = start + _NEURONS_AT_ONCE
            fill_hidden(inputs, plan.shared[start:stop], activation, shared_values[start:stop])
        complete_design(rows, block, first_neuron, pool[:own_row])

        for network in range(len(plan.sums)):
            own = plan.own[plan.own_starts[network] : plan.own_starts[network + 1]]
            own_values = pool[own_row : own_row + len(own)]
            fill_hidden(inputs, own, activation, own_values)
            weigh_rows(rows, block, own_values)
            sums = plan.sums[network]
            add_dots(pool, pool, sums, True, plan.picks[network], plan.missing[network])


@kernel
def _assemble(plan: _Plan, cached: Floats, grams: Floats) -> None:
    """Fill each lower triangle, in the design's own order, from the cache and the new sums."""
    networks, size = plan.holders.shape
    for network in range(networks):
        holders = plan.holders[network]
        ranks = plan.ranks[network]
        for i in range(size):
            for j in range(i + 1):
                have_both = holders[i] & holders[j]
                if have_both:
                    entry = cached[lowest_set_bit(have_both), i, j]
                else:
                    entry = plan.sums[network, max(ranks[i], ranks[j]), min(ranks[i], ranks[j])]
                grams[network, i, j] = entry
