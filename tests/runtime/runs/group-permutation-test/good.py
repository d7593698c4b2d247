import pandas as pd
from sklearn.model_selection import GroupKFold, permutation_test_score
from sklearn.neighbors import KNeighborsClassifier

df = pd.read_csv("d.csv")
X, y = df[list("abcde")], df.y
print(permutation_test_score(KNeighborsClassifier(), X, y, n_permutations=3, cv=GroupKFold(4), groups=df.site)[0])
