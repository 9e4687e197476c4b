"""Times scikit-learn on float32 beside NumPy and PyTorch. With --halves, prints dtypes and errors."""

import argparse
import math
import os
import time
import warnings
from collections.abc import Callable
from typing import Any

os.environ["SCIPY_ARRAY_API"] = "1"

import numpy as np
import sklearn
import torch
from sklearn import (
    decomposition,
    discriminant_analysis,
    kernel_approximation,
    linear_model,
    metrics,
    mixture,
    naive_bayes,
    preprocessing,
)

import accarray as xp

type Job = Callable[[Any, Any], Any]


def transformed(estimator: Any) -> Job:
    return lambda x, y: sklearn.clone(estimator).fit(x, y).transform(x)


def probabilities(estimator: Any) -> Job:
    return lambda x, y: sklearn.clone(estimator).fit(x, y).predict_proba(x)


def predicted(estimator: Any) -> Job:
    return lambda x, y: sklearn.clone(estimator).fit(x[:, 1:], x[:, 0] ** 2).predict(x[:, 1:])


ESTIMATORS = {
    "StandardScaler": transformed(preprocessing.StandardScaler()),
    "MinMaxScaler": transformed(preprocessing.MinMaxScaler()),
    "Normalizer": transformed(preprocessing.Normalizer()),
    "PCA": transformed(decomposition.PCA(3, svd_solver="covariance_eigh")),
    "GaussianNB": probabilities(naive_bayes.GaussianNB()),
    "LogisticRegression": probabilities(linear_model.LogisticRegression(max_iter=20)),
    "GaussianMixture": probabilities(
        mixture.GaussianMixture(2, init_params="random_from_data", max_iter=5, tol=0, random_state=0)
    ),
}
METRICS: dict[str, Job] = {
    "precision_recall_curve": lambda x, y: metrics.precision_recall_curve(y, x[:, 0])[0],
    "f1_score": lambda x, y: metrics.f1_score(y[1:], y[:-1]),
}
ONLY_ON_HALVES: dict[str, Job] = {
    "PCA, full": transformed(decomposition.PCA(3, svd_solver="full")),
    "Binarizer": transformed(preprocessing.Binarizer()),
    "PolynomialFeatures": transformed(preprocessing.PolynomialFeatures()),
    "Nystroem": transformed(kernel_approximation.Nystroem(gamma=0.02, n_components=5, random_state=0)),
    "LinearDiscriminantAnalysis": probabilities(discriminant_analysis.LinearDiscriminantAnalysis()),
    "Ridge": predicted(linear_model.Ridge(solver="svd")),
    "RidgeCV": predicted(linear_model.RidgeCV()),
    "PoissonRegressor": predicted(linear_model.PoissonRegressor()),
    "r2_score": lambda x, y: metrics.r2_score(x[:, 0], x[:, 0] + x[:, 1]),
    "roc_auc_score": lambda x, y: metrics.roc_auc_score(y, x[:, 0]),
    "average_precision_score": lambda x, y: metrics.average_precision_score(y, x[:, 0]),
    "mean_squared_error": lambda x, y: metrics.mean_squared_error(x[:, 0], x[:, 1]),
}


def sample(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, rows)
    return rng.normal(size=(rows, columns)) * np.linspace(3, 1, columns) + labels[:, None], labels


def seconds(job: Job, convert: Callable[[Any], Any], x: np.ndarray, y: np.ndarray) -> float:
    inputs, times = (convert(x.astype(np.float32)), convert(y)), []
    with sklearn.config_context(array_api_dispatch=convert is not np.asarray):
        for _ in range(5):
            time.sleep(0.2)  # Lets the previous run's workers stop spinning.
            start = time.perf_counter()
            job(*inputs)
            times.append(time.perf_counter() - start)
    return min(times)


def compare_times() -> None:
    print("| Job | NumPy, ms | PyTorch, ms | accarray, ms | Ratio |\n|---|---|---|---|---|")
    ratios = []
    for jobs, data in ((ESTIMATORS, sample(100_000, 50)), (METRICS, sample(1_000_000, 1))):
        for name, job in jobs.items():
            times = [seconds(job, convert, *data) for convert in (np.asarray, torch.from_numpy, xp.asarray)]
            ratios.append(min(times[:2]) / times[2])
            print(
                f"| `{name}` |",
                *(f"{each * 1e3:.0f} |" for each in times),
                f"{ratios[-1]:.2f}x |",
                flush=True,
            )
    print(f"geomean {math.exp(sum(map(math.log, ratios)) / len(ratios)):.2f}x")


def half_result(job: Job, x: xp.Array, y: xp.Array) -> str:
    """The result's dtype, and its mean error over the mean magnitude of the same job's result in float64."""
    exact = np.asarray(job(xp.astype(x, xp.float64), y))
    try:
        result = job(x, y)
    except (ValueError, FloatingPointError) as error:
        return f"raises `{type(error).__name__}`"
    found = np.asarray(result, dtype=float)
    if found.shape != exact.shape or not np.isfinite(found).all():
        return f"{getattr(result, 'dtype', 'float')}, not finite"
    return f"{getattr(result, 'dtype', 'float')}, {np.abs(found - exact).mean() / np.abs(exact).mean():.0e}"


def compare_halves() -> None:
    print("| Job | float16 | bfloat16 |\n|---|---|---|")
    values, labels = sample(100_000, 8)
    with sklearn.config_context(array_api_dispatch=True):
        for name, job in (ESTIMATORS | ONLY_ON_HALVES).items():
            found = [
                half_result(job, xp.asarray(values, dtype=each), xp.asarray(labels))
                for each in (xp.float16, xp.bfloat16)
            ]
            print(f"| `{name}` | {found[0]} | {found[1]} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--halves", action="store_true")
    warnings.simplefilter("ignore")
    (compare_halves if parser.parse_args().halves else compare_times)()
