import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import cross_val_score

df = pd.read_csv("d.csv")
X = df.iloc[:, :4]
print(cross_val_score(HistGradientBoostingRegressor(max_iter=20), X, df.price, cv=3).mean())
