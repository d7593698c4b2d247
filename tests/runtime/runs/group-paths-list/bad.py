# expect: group
from pathlib import Path

import numpy as np
from sklearn.model_selection import KFold, cross_val_score
from sklearn.svm import SVC

files = sorted(Path("scans").glob("*/*.npy"))
X = np.stack([np.load(file).ravel() for file in files])
y = [file.parent.name for file in files]
print(cross_val_score(SVC(), X, y, cv=KFold(4, shuffle=True, random_state=0)).mean())
