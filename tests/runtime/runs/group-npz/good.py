import numpy as np
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

z = np.load("rec.npz")
print(
    cross_val_score(
        make_pipeline(StandardScaler(), SVC()), z["feats"], z["lab"], cv=GroupKFold(3), groups=z["src"]
    ).mean()
)
