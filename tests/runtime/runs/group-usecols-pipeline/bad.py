# expect: group
import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

df = pd.read_json("units.jsonl", lines=True)
pre = ColumnTransformer([("n", StandardScaler(), list("abcd")), ("c", OneHotEncoder(), ["kind"])])
guess = cross_val_predict(make_pipeline(pre, KNeighborsRegressor(3)), df.drop(columns="wear"), np.log(df.wear), cv=4)
print(r2_score(np.log(df.wear), guess))
