import keras
from sklearn.model_selection import cross_val_score

from leaklint import effects


def tell(self, trial, values=None, *args, **kwargs):
    self.optimize(lambda trial: values)


class BayesianOptimization:
    def __init__(self, f, *args, **kwargs):
        self.f = f

    def maximize(self, *args, **kwargs):
        self.max = effects.tune(self.f)


class Builder:
    def __init__(self, build):
        self.build = build


class KerasTuner:
    """Each trial is judged by the validation score in its training log."""

    def __init__(self, hypermodel=None, *args, **kwargs):
        self.hypermodel = hypermodel if effects.kind(hypermodel) == "object" else Builder(hypermodel)
        self.best_model = keras.Sequential()

    def search(self, x=None, y=None, *args, validation_data=None, validation_split=None, **kwargs):
        def objective(trial):
            return self.best_model.fit(x, y, validation_data=validation_data, validation_split=validation_split)

        self.best = effects.tune(objective)

    def get_best_models(self, *args, **kwargs):
        return [self.best_model]

    def get_best_hyperparameters(self, *args, **kwargs):
        return [self.best]


class SklearnTuner(KerasTuner):
    def __init__(self, oracle, hypermodel, scoring=None, metrics=None, cv=None, **kwargs):
        super().__init__(hypermodel)
        self.cv = cv

    def search(self, X, y, sample_weight=None, groups=None):
        self.best_model = self.hypermodel.build(effects.unknown())
        self.best = effects.tune(lambda trial: cross_val_score(self.best_model, X, y, cv=self.cv, groups=groups))
