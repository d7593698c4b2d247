import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

df = pd.read_csv("log.csv").sort_values("at")
print(cross_val_score(RandomForestClassifier(10, random_state=0), df[list("abc")], df.up, cv=TimeSeriesSplit(3)).mean())
