import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GroupShuffleSplit

X, meta = np.load("emb.npy"), pd.read_csv("meta.csv")
a, b = next(GroupShuffleSplit(1, random_state=0).split(X, groups=meta.iloc[:, 0]))
print(accuracy_score(meta.mood[b], LogisticRegression().fit(X[a], meta.mood[a]).predict(X[b])))
