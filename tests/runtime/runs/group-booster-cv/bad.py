# expect: group
import lightgbm as lgb
import pandas as pd

df = pd.read_csv("pay.csv")
data = lgb.Dataset(df[list("abcdef")], df.y)
params = {"objective": "binary", "metric": "auc", "verbose": -1, "num_threads": 1}
print(lgb.cv(params, data, 20, nfold=4)["valid auc-mean"][-1])
