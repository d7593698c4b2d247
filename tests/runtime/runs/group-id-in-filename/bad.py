# expect: group
import pandas as pd
from sklearn.model_selection import cross_validate
from sklearn.svm import SVC

df = pd.read_csv("emb.csv")
X = df.filter(regex=r"^e\d").to_numpy()
print(cross_validate(SVC(), X, df.y, scoring=["accuracy", "f1"], cv=3)["test_f1"].mean())
