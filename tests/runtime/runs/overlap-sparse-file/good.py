import numpy as np
from scipy import sparse
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score

X, y = sparse.load_npz("x.npz"), np.load("y.npy")
first = np.sort(np.unique(X.toarray(), axis=0, return_index=True)[1])
X, y = X[first], y[first]
print(cross_val_score(RidgeClassifier(), X, y).mean().round(3))
