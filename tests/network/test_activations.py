import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ga_elm.network.activations import ACTIVATIONS, Activation
from ga_elm.network.network import Network


def apply(x, *activation):
    network = Network(np.array([[1.0, 0.0]]), np.ones(1), np.zeros(()), Activation(*activation))
    return network.predict(np.reshape(x, (-1, 1)))


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_values_match_the_formula(name):
    x = np.linspace(-40, 40, 4001)
    np.testing.assert_allclose(apply(x, name), oracles.activate(x, name), rtol=1e-13)


@given(
    st.floats(allow_nan=False, allow_infinity=False, allow_subnormal=False),
    st.floats(1, 1000) | st.sampled_from([1, 1.25, 5, 16.25, 16.5]),
)
def test_p_holds_for_every_finite_x_and_fractional_p(x, p):
    x = np.array([x, -x, np.tanh(x), 1.0, 1 + np.tanh(x)]).clip(-1.7e308, 1.7e308)
    np.testing.assert_allclose(
        apply(x, "p", p), oracles.activate(x, "p", p), rtol=1e-11, atol=1e-300
    )


def test_p_saturates_where_float32_would_overflow():
    assert apply([200, -200, 1e300], "p", 5) == pytest.approx([1, -1, 1])
