# expect: group
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.model_selection import train_test_split

X, meta = np.load("emb.npy"), pd.read_csv("meta.csv")
a, b = train_test_split(np.arange(len(X)), random_state=0)
print(accuracy_score(meta.mood[b], LogisticRegression().fit(X[a], meta.mood[a]).predict(X[b])))
