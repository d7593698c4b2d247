import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

df = pd.read_csv("d.csv")
y = df.pop("ok")
Xa, Xb, ya, yb = train_test_split(df, y, random_state=0)
p = make_pipeline(make_column_transformer((StandardScaler(), list("abcd")), remainder="drop"), LogisticRegression())
print(CalibratedClassifierCV(p, cv=2).fit(Xa, ya).score(Xb, yb))
