"""The functions of `xgboost.dask` take a client first."""

import xgboost

from leaklint import effects


def train(client, *args, **kwargs):
    return {"booster": xgboost.train(*args, **kwargs)}


def predict(client, model, data, **kwargs):
    return (model["booster"] if effects.kind(model) == "dict" else model).predict(data)


inplace_predict = predict
