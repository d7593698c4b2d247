import pandas as pd
from sklearn.model_selection import GroupShuffleSplit
from sklearn.svm import SVR

t = pd.read_table("field.tsv")
X, y = t.filter(like="b").to_numpy(), t["crop"].to_numpy()
a, b = next(GroupShuffleSplit(1, test_size=0.25, random_state=0).split(X, groups=t["site"] * 8 + t["plot"]))
print(SVR(C=5).fit(X[a], y[a]).score(X[b], y[b]))
