from sklearn.feature_selection import RFE
from sklearn.metrics import roc_curve
from sklearn.model_selection import GridSearchCV

from leaklint import effects


def grid_search(self, param_grid=None, X=None, y=None, cv=3, *args, refit=True, **kwargs):
    """The model is then fitted on all of `X`, with the best settings."""
    search = GridSearchCV(self, param_grid, cv=cv).fit(X, y)
    if refit:
        self.set_params(best=search.best_params_).fit(X, y)
    return search.best_params_


def select_features(self, X, y=None, eval_set=None, *args, train_final_model=True, **kwargs):
    chosen = RFE(None).fit(X, y).support_
    if train_final_model:
        self.fit(X, y, eval_set=eval_set)
    return chosen


def get_confusion_matrix(model, data, *args, **kwargs):
    return effects.score(model, data)


def get_roc_curve(model, data, *args, **kwargs):
    return roc_curve(data, model.predict(data))


def two_tables(*args, **kwargs):
    return effects.fresh_rows("train"), effects.fresh_rows("test")
