import pandas as pd
import xgboost as xgb
from sklearn.model_selection import GroupKFold

df = pd.read_csv("d.csv")
matrix = xgb.DMatrix(df[list("abcde")].values, label=df.y.values)
print(xgb.cv({"nthread": 1}, matrix, 10, folds=list(GroupKFold(3).split(df, groups=df.well))).iloc[-1, 2])
