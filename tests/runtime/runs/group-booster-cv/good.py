import lightgbm as lgb
import pandas as pd
from sklearn.model_selection import GroupKFold

df = pd.read_csv("pay.csv")
data = lgb.Dataset(df[list("abcdef")], df.y)
params = {"objective": "binary", "metric": "auc", "verbose": -1, "num_threads": 1}
print(lgb.cv(params, data, 20, folds=list(GroupKFold(4).split(df, groups=df.card)))["valid auc-mean"][-1])
