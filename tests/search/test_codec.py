import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from ga_elm import Codec
from ga_elm.search.encodings.real import RealCodec


@given(st.integers(1, 32), st.booleans(), st.data())
def test_decoding_follows_the_formula_and_encoding_inverts_it(bits, gray, data):
    levels = data.draw(st.lists(st.integers(0, 2**bits - 1), min_size=6, max_size=6))
    codes = [v ^ v >> 1 if gray else v for v in levels]
    chromosome = [code >> place & 1 for code in codes for place in range(bits)]
    lower, upper = np.array([-1, 0, 3]), np.array([[4], [5.5]])
    codec = Codec((2, 3), bits, (lower, upper), gray)
    expected = lower + np.reshape(levels, (2, 3)) * (upper - lower) / (2**bits - 1)
    np.testing.assert_allclose(codec.decode(chromosome), expected, atol=1e-14)
    assert list(codec.encode(expected)) == chromosome


def test_bounds_are_never_passed():
    codec = Codec(2, 7, ([0.1, 2], [0.3, 2]))
    assert codec.decode([1] * 14).tolist() == [0.3, 2]
    assert codec.decode(codec.encode([-5, 9])).tolist() == [0.1, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((3, 0), "bits must be an integer from 1 to 32"),
        ((3, 33), "bits"),
        ((3, 8, (1, -1)), "crossed"),
        ((3, 8, (0, [1, 1])), "fit the shape"),
        ((3, 8, (0, np.inf)), "upper bound"),
        ((3, 8, 1), "pair"),
        (((3, 0),), "shape"),
    ],
)
def test_bad_settings_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        Codec(*arguments)


@given(st.integers(1, 600), st.integers(1, 9))
def test_diversity_is_the_typical_distance_between_two_individuals(size, genes):
    binary, real = Codec(genes, 3), RealCodec(genes, (2, 6))
    bits, values = binary.random_rows(size, size + 1), real.random_rows(size, size + 1)
    assert binary.diversity(bits) == pytest.approx(pdist(bits, "hamming").mean())
    squares = pdist(values / 4, "sqeuclidean") / genes
    assert real.diversity(values) == pytest.approx(np.sqrt(squares.mean()))
