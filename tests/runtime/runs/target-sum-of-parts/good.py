import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split

df = pd.read_csv("r.csv")
Xa, Xb, ya, yb = train_test_split(df.iloc[:, :5], df.cnt, random_state=0)
print(round(LinearRegression().fit(Xa, ya).score(Xb, yb), 4))
