# expect: group
import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

z = np.load("rec.npz")
print(
    cross_val_score(
        make_pipeline(StandardScaler(), SVC()),
        z["feats"],
        z["lab"],
        cv=StratifiedKFold(3, shuffle=True, random_state=0),
    ).mean()
)
