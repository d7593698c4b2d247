# expect: overlap
import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GridSearchCV, train_test_split

df = pd.read_csv("ads.csv").drop(columns="ad")
X = pd.get_dummies(df.drop(columns="rent"))
g = GridSearchCV(ExtraTreesRegressor(10, random_state=0), {"max_depth": [4, None]}, cv=3)
Xa, Xb, ya, yb = train_test_split(X, np.log1p(df.rent.clip(0)), random_state=0)
print(g.fit(Xa, ya).score(Xb, yb))
