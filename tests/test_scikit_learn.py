"""Halves through scikit-learn. Its own tests, which conformance/ runs, cover float32 and float64."""

import copy
import pickle

import numpy as np
import pytest
import sklearn
from oracle import HALVES, make, wide
from sklearn import metrics
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import (
    LogisticRegression,
    PoissonRegressor,
    Ridge,
    RidgeClassifier,
    RidgeClassifierCV,
    RidgeCV,
)
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    Binarizer,
    KernelCenterer,
    LabelEncoder,
    MinMaxScaler,
    Normalizer,
    PolynomialFeatures,
    StandardScaler,
)

import accarray as xp

ESTIMATORS = [
    Binarizer(),
    CalibratedClassifierCV(LinearDiscriminantAnalysis(), method="temperature", ensemble=False),
    GaussianMixture(2, init_params="random_from_data", random_state=0),
    GaussianNB(),
    KernelCenterer(),
    LinearDiscriminantAnalysis(),
    LogisticRegression(),
    MinMaxScaler(),
    Normalizer(),
    Nystroem(gamma=0.02, n_components=3, random_state=0),
    PCA(2, svd_solver="full"),
    PCA(2, svd_solver="covariance_eigh"),
    PoissonRegressor(),
    PolynomialFeatures(),
    Ridge(solver="svd"),
    RidgeCV(),
    RidgeClassifier(solver="svd"),
    RidgeClassifierCV(),
    StandardScaler(),
    make_pipeline(make_union(StandardScaler(), Normalizer()), LogisticRegression()),
]


@pytest.fixture(autouse=True)
def dispatch():
    with sklearn.config_context(array_api_dispatch=True):
        yield


def sample(dtype):
    labels = np.arange(600) % 2
    return make(
        np.random.default_rng(0).normal(size=(600, 4)) * [3, 2, 1, 1] + 6 * labels[:, None], dtype
    ), labels


def output(estimator, x):
    return wide(estimator.predict(x) if hasattr(estimator, "predict") else estimator.transform(x))


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_estimators_fit_predict_and_survive_copies(estimator, dtype):
    values, labels = sample(dtype)
    if isinstance(estimator, KernelCenterer):
        values, labels = values[:4], labels[:4]
    targets = labels if is_classifier(estimator) else make(labels, dtype)
    x = xp.asarray(values)
    fitted = sklearn.clone(estimator).fit(x, xp.asarray(targets))
    expected = output(sklearn.clone(estimator).fit(wide(values), labels), wide(values))
    assert np.abs(output(fitted, x) - expected).mean() < 0.03 * np.abs(expected).mean()
    for duplicate in (pickle.loads(pickle.dumps(fitted)), copy.deepcopy(fitted)):
        np.testing.assert_array_equal(output(duplicate, x), output(fitted, x))


@pytest.mark.parametrize("dtype", HALVES)
def test_a_search_in_two_processes(dtype):
    x, labels = map(xp.asarray, sample(dtype))
    search = GridSearchCV(LogisticRegression(), {"alpha": [1, 10]}, cv=2, n_jobs=2, error_score="raise").fit(
        x, labels
    )
    assert search.best_score_ > 0.99
    assert isinstance(search.predict(x), xp.Array)


@pytest.mark.parametrize("dtype", HALVES)
def test_labels_and_curves(dtype):
    values, labels = sample(dtype)
    scores = values[:, 0]
    for curve in (metrics.roc_curve, metrics.precision_recall_curve):
        found = curve(xp.asarray(labels), xp.asarray(scores), drop_intermediate=False)
        expected = curve(labels, wide(scores), drop_intermediate=False)
        np.testing.assert_array_equal(wide(found[-1]), expected[-1])  # The thresholds.
        for have, want in zip(found, expected, strict=True):
            # scikit-learn rounds the counts to the scores' dtype, and then divides them.
            np.testing.assert_allclose(wide(have), want, rtol=2 * xp.finfo(xp.asarray(scores)).eps)
    assert LabelEncoder().fit_transform(xp.asarray(make([5, 2, 5], dtype))).tolist() == [1, 0, 1]
