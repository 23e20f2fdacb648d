"""All that depends on the vector width is in `tiles`. LLVM can run either width on any machine."""

import importlib.util

import numba
import numpy as np
import pytest


@pytest.fixture(scope="module", params=[("+avx2", 32), ("+avx2,+avx512f", 64)], ids=["32", "64"])
def tiles(request):
    """A private copy of the module, as a processor with these features would have it."""
    features, vector_bytes = request.param
    spec = importlib.util.find_spec("ga_elm.kernels.tiles")
    module = importlib.util.module_from_spec(spec)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(numba.config, "CPU_FEATURES", features)
        spec.loader.exec_module(module)
    assert vector_bytes == module.VECTOR_BYTES
    return module


@pytest.mark.parametrize(("precision", "tolerance"), [(np.float32, 1e-3), (np.float64, 1e-11)])
def test_picked_rows_give_the_same_digits_in_the_wanted_tiles(tiles, precision, tolerance):
    add_dots = tiles.add_dots

    @numba.njit
    def products(A, picks, wanted, whole, picked):
        add_dots(A, A, whole, True)
        add_dots(A, A, picked, True, picks, wanted)

    rng = np.random.default_rng(0)
    A = rng.normal(size=(90, 3 * tiles.STRIP)).astype(precision)
    for count in 1, 6, 71:
        picks = rng.permutation(len(A))[:count]
        whole = tiles.padded_zeros(len(A), len(A))
        picked = tiles.padded_zeros(count, count)
        wanted = rng.random((len(picked) // tiles.TILE, len(picked) // tiles.TILE_COLUMNS)) < 0.7
        products(A, picks, wanted, whole, picked)

        expected = whole[np.maximum.outer(picks, picks), np.minimum.outer(picks, picks)]
        np.testing.assert_allclose(expected, A[picks] @ A[picks].T, atol=tolerance)
        is_wanted = wanted.repeat(tiles.TILE, 0).repeat(tiles.TILE_COLUMNS, 1)[:count, :count]
        assert (np.tril(picked[:count, :count]) == np.tril(expected * is_wanted)).all()


@pytest.mark.parametrize(("precision", "tolerance"), [(np.float32, 1e-3), (np.float64, 1e-11)])
def test_products_match_numpy_at_ragged_sizes_and_stay_in_bounds(tiles, precision, tolerance):
    multiply = tiles.multiply
    add_dots = tiles.add_dots

    @numba.njit
    def products(A, B, product, lower, gram, cross):
        multiply(A, B, product)
        add_dots(product, product, gram, lower)
        add_dots(product, B, cross, not lower)

    rng = np.random.default_rng(0)
    for height, inner, strips in (
        (1, 1, 1),
        (2, 3, 2),
        (3, 9, 1),
        (6, 4, 3),
        (65, 5, 2),
        (131, 70, 1),
    ):
        A = (rng.normal(size=(height, inner)) / np.sqrt(inner)).astype(precision)
        B = rng.normal(size=(inner, strips * tiles.STRIP)).astype(precision)
        guarded = np.full((height + 2, B.shape[1]), 7, precision)
        gram = tiles.padded_zeros(height, height) + 1
        cross = tiles.padded_zeros(height, inner)
        products(A, B, guarded[1:-1], True, gram, cross)

        expected = A.astype(float) @ B
        np.testing.assert_allclose(guarded[1:-1], expected, atol=tolerance)
        assert (guarded[[0, -1]] == 7).all()
        errors = gram[:height, :height] - 1 - expected @ expected.T
        assert abs(np.tril(errors)).max() < tolerance
        np.testing.assert_allclose(cross[:height, :inner], expected @ B.T, atol=tolerance)
