import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score

df = pd.read_csv("tx.csv.gz").query("a < 12")
F = np.log1p(df[list("abcdef")]).assign(r=lambda t: t.a / (1 + t.b))
m = df.acct % 4 == 0
Xa, Xb, ya, yb = F[~m], F[m], df.bad[~m], df.bad[m]
Xa, ya = SMOTE(random_state=0).fit_resample(Xa, ya)
print(f1_score(yb, RandomForestClassifier(15, random_state=0).fit(Xa, ya).predict(Xb)))
