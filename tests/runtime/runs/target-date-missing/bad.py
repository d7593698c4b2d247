# expect: target
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split

df = pd.read_csv("d.csv")
Xa, Xb, ya, yb = train_test_split(df.drop(columns="y"), df.y, random_state=0)
i = SimpleImputer(strategy="median")
print(RandomForestClassifier(10, random_state=0).fit(i.fit_transform(Xa), ya).score(i.transform(Xb), yb))
