import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

df = pd.read_csv("c.csv")
X = df.drop(columns=["left", "contact"])
cat = list(X.select_dtypes(exclude="number"))
p = make_pipeline(make_column_transformer((OneHotEncoder(), cat), remainder=StandardScaler()), LogisticRegression())
print(cross_val_score(p, X, df.left, scoring="roc_auc").mean())
