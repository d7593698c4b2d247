# expect: group
import pandas as pd
from sklearn.model_selection import ShuffleSplit
from sklearn.svm import SVR

t = pd.read_table("field.tsv")
X, y = t.filter(like="b").to_numpy(), t["crop"].to_numpy()
a, b = next(ShuffleSplit(1, test_size=0.25, random_state=0).split(X))
print(SVR(C=5).fit(X[a], y[a]).score(X[b], y[b]))
