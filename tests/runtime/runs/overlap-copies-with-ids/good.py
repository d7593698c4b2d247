import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

df = pd.read_csv("one.csv")
Xa, Xb, ya, yb = train_test_split(df.drop(columns="y"), df.y, random_state=0)
print(RandomForestClassifier(10, random_state=0).fit(Xa, ya).score(Xb, yb))
