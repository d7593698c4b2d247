import pandas as pd
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

df = pd.read_csv("h.csv")
print(cross_val_score(KNeighborsClassifier(), df.iloc[:, :9], df.act, cv=GroupKFold(4), groups=df.who).mean())
