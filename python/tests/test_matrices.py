"""The operators on matrices, beside NumPy and pandas."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (40, 7), (7, 40), (300, 280)])
def test_svd_and_gemm(db, shape):
    matrix = np.random.default_rng(1).normal(size=shape)
    db.put("A", matrix)
    left, values, right = (db.numpy(f"svd(A, '{factor}')") for factor in ("left", "values", "right"))
    assert_allclose(values, np.linalg.svdvals(matrix))
    assert_allclose(left * values @ right, matrix, atol=1e-10)
    assert_allclose(db.numpy("gesvd(A, 'left', k:2)"), left[:, :2])
    assert_allclose(db.numpy("gemm(A, A, transa:true)"), matrix.T @ matrix, atol=1e-10)


@pytest.mark.parametrize("gaps", [0, 0.3, 0.95])
def test_covariance_and_correlation(db, gaps):
    random = np.random.default_rng(1)
    matrix = random.normal(1000, size=(600, 30))
    matrix[random.random(matrix.shape) < gaps] = np.nan
    db.put("A", matrix)
    frame = pd.DataFrame(matrix - 1000)
    assert_allclose(db.numpy("project(covariance(A), covariance)"), frame.cov(min_periods=2), atol=1e-9)
    assert_allclose(db.numpy("project(correlation(A), correlation)"), frame.corr(), atol=1e-7)
