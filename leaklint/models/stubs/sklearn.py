import numpy
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_score

from leaklint import effects


class TransformerMixin:
    def fit_transform(self, X, y=None, **kwargs):
        self.fit(X, y)
        return self.transform(X)


class ClassifierMixin:
    def score(self, X, y, **kwargs):
        return effects.metric(y, self.predict(X))


def scorer(estimator, X, y_true=None, *args, **kwargs):
    return effects.metric(y_true, estimator.predict(X))


def get_scorer(*args, **kwargs):
    return scorer


def check_X_y(X, y, *args, **kwargs):
    return X, y


def validate_data(_estimator, X=None, y=None, *args, **kwargs):
    return X if y is None else (X, y)


def check_random_state(seed):
    return numpy.random.RandomState(seed)


def cross_validate(estimator, X, y=None, **kwargs):
    """With `return_estimator=True`: the scores, and the model of each fold."""
    scores = cross_val_score(estimator, X, y, **kwargs)
    models = [clone(estimator).fit(X[rows], y[rows]) for rows, _ in KFold().split(X)]
    return dict(scores, estimator=models)
