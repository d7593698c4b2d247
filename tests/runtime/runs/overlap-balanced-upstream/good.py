import pandas as pd
from sklearn.metrics import classification_report
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

df = pd.read_csv("raw.csv")
Xa, Xb, ya, yb = train_test_split(df.iloc[:, :-1].values, df.iloc[:, -1].values, random_state=0)
s = StandardScaler()
Xa = s.fit_transform(Xa)
Xb = s.transform(Xb)
print(classification_report(yb, DecisionTreeClassifier(random_state=0).fit(Xa, ya).predict(Xb)))
