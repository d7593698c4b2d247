import pandas as pd
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.svm import SVC

df = pd.read_csv("emb.csv")
X = df.filter(regex=r"^e\d").to_numpy()
print(
    cross_validate(SVC(), X, df.y, scoring=["accuracy", "f1"], cv=GroupKFold(3), groups=df.file.str[:7])[
        "test_f1"
    ].mean()
)
