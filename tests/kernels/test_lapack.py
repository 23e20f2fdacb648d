import ctypes

import numpy as np
import pytest

from ga_elm.kernels import lapack
from ga_elm.kernels.lapack import Cholesky


def test_a_leading_block_is_solved_from_its_lower_triangle():
    rng = np.random.default_rng(0)
    root = rng.normal(size=(7, 20))
    A = root @ root.T
    B = rng.normal(size=(7, 2))
    padded = np.full((9, 12), np.nan)
    padded[np.tril_indices(7)] = A[np.tril_indices(7)]
    factor = Cholesky(padded, 7)
    np.testing.assert_allclose(factor.solve(B), np.linalg.solve(A, B))
    np.testing.assert_allclose(factor.solve(B[:, 0]), np.linalg.solve(A, B[:, 0]))
    np.testing.assert_allclose(factor.inverse_diagonal(), np.linalg.inv(A).diagonal())
    assert factor.pivots().prod() == pytest.approx(np.linalg.det(A))


@pytest.mark.parametrize("matrix", [-np.eye(2), np.full((2, 2), np.nan)])
def test_a_matrix_that_is_not_positive_definite_is_reported(matrix):
    with pytest.raises(np.linalg.LinAlgError):
        Cholesky(matrix, 2)


@pytest.mark.parametrize("matrix", [np.eye(2), np.eye(3, dtype=np.float32), np.eye(6)[::2, ::2]])
def test_memory_that_lapack_would_misread_is_refused(matrix):
    with pytest.raises(ValueError, match="matrix"):
        Cholesky(matrix, 3)


@pytest.mark.parametrize("integer", [ctypes.c_int32, ctypes.c_int64])
def test_either_width_of_integer_reads_the_arguments_and_reports_failure(monkeypatch, integer):
    seen = []
    pointer = ctypes.POINTER(integer)

    @ctypes.CFUNCTYPE(
        None, ctypes.POINTER(ctypes.c_char), pointer, ctypes.c_void_p, pointer, pointer
    )
    def failing_dpotrf(triangle, size, matrix, stride, status):
        seen.extend([triangle[0], size[0], stride[0]])
        status[0] = 2

    address = ctypes.cast(failing_dpotrf, ctypes.c_void_p).value
    monkeypatch.setattr(lapack, "routine_address", lambda name: address)
    with pytest.raises(np.linalg.LinAlgError):
        Cholesky(np.eye(5), 3)
    assert seen == [b"U", 3, 5]
