import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsRegressor

df = pd.read_csv("d.csv")
df = df.sort_values("m", key=lambda m: pd.to_datetime(m, format="%b-%Y"))
a, b = train_test_split(df, shuffle=False)
print(KNeighborsRegressor().fit(a[list("abc")], a.y).score(b[list("abc")], b.y))
