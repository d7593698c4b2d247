# expect: time
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsRegressor

df = pd.read_csv("d.csv")
a, b = train_test_split(df, shuffle=False)
print(KNeighborsRegressor().fit(a[list("abc")], a.y).score(b[list("abc")], b.y))
