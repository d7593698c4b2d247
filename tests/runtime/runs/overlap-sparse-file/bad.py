# expect: overlap
import numpy as np
from scipy import sparse
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score

X, y = sparse.load_npz("x.npz"), np.load("y.npy")
print(cross_val_score(RidgeClassifier(), X, y).mean().round(3))
