# expect: group
import pandas as pd
import xgboost as xgb

df = pd.read_csv("d.csv")
matrix = xgb.DMatrix(df[list("abcde")].values, label=df.y.values)
print(xgb.cv({"nthread": 1}, matrix, 10).iloc[-1, 2])
