import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import mean_absolute_error

df = pd.read_csv("cells.csv", index_col=0)
y = df.pop("life")
held = df.index.isin(df.index.unique()[::4])
model = RandomForestRegressor(15, random_state=0).fit(df[~held], y[~held])
print(mean_absolute_error(y[held], model.predict(df[held])))
