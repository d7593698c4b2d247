import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.preprocessing import LabelEncoder

df = pd.read_csv("cells.csv")
X, y = df.filter(regex="^g").to_numpy("float32"), LabelEncoder().fit_transform(df.status)
folds = StratifiedGroupKFold(4).split(X, y, df.donor)
guesses = np.zeros(len(y))
for a, b in folds:
    pca = PCA(40, random_state=0).fit(X[a])
    guesses[b] = LogisticRegression().fit(pca.transform(X[a]), y[a]).predict(pca.transform(X[b]))
print(accuracy_score(y, guesses))
