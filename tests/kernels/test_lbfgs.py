import numpy as np
import pytest
from scipy.optimize import minimize, rosen, rosen_der

from ga_elm.kernels.lbfgs import Search


@pytest.mark.parametrize("upper", [np.inf, 0.8])
def test_lbfgs_finds_scipys_minimum(upper):
    x = np.full(6, -0.5)
    search = Search(x, -2, upper)
    for _ in range(2000):
        if not search.tell(rosen(search.trial), rosen_der(search.trial)):
            break
    expected = minimize(rosen, x, jac=rosen_der, bounds=[(-2, upper)] * 6, tol=1e-14)
    assert rosen(search.best) == pytest.approx(expected.fun, abs=1e-3)
