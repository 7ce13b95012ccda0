import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.utils.estimator_checks import parametrize_with_checks

import rbfkit
from rbfkit._options import _options_of


@parametrize_with_checks([rbfkit.RBFRegressor(), rbfkit.RBFClassifier()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_estimators_offer_every_training_option():
    renamed = {"seed", "threads", "classify", "random_state", "n_jobs"}
    assert set(rbfkit.RBFRegressor().get_params()) - renamed == set(_options_of("train")) - renamed


def test_regressor_generalises(hills):
    points, values = hills
    regressor = rbfkit.RBFRegressor(20).fit(points[:250], values[:250])
    assert regressor.score(points[250:], values[250:]) > 0.99
    assert regressor.model_.report["centers"] == 20


def test_a_saved_classifier_keeps_its_labels(example_data, tmp_path):
    iris = pd.read_csv(example_data / "iris.csv")
    labels = iris.pop("target").map({0: "10", 1: "9", 2: "100"})
    classifier = rbfkit.RBFClassifier(10).fit(iris, labels)
    assert classifier.score(iris, labels) > 0.93
    classifier.model_.save(tmp_path / "iris.h5")
    assert (rbfkit.load(tmp_path / "iris.h5").classify(iris) == classifier.predict(iris)).all()


def test_train_leaves_out_missing_labels(hills):
    points = hills[0]
    labels = pd.Series(np.where(points[:, 0] > 0.5, "east", "west")).mask(points[:, 1] > 0.9)
    model = rbfkit.train(points, labels, centers=8)
    assert model.classes == ["east", "west"]
    assert list(model.classify([[0.9, 0.5], [0.1, 0.5], [np.nan, 0]])) == ["east", "west", ""]


def test_kmeans_reaches_a_fixed_point(hills):
    points = hills[0]
    centers, labels = rbfkit.kmeans(points, 7, seed=3)
    assert (labels == cdist(points, centers).argmin(axis=1)).all()
    means = [points[labels == label].mean(axis=0) for label in range(7)]
    np.testing.assert_allclose(centers, means, atol=0.01)
    assert (rbfkit.kmeans(points, 7, seed=3, threads=1)[0] == centers).all()


@pytest.mark.parametrize("k", [-1, 0, 301, 2**40])
def test_kmeans_refuses_an_impossible_count(hills, k):
    with pytest.raises(ValueError):
        rbfkit.kmeans(hills[0], k)
