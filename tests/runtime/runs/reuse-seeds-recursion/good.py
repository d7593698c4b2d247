import pandas as pd
from sklearn.linear_model import LogisticRegression

df = pd.read_csv("d.csv")
y = df.pop("y")
box = [(df[0::3], y[0::3]), (df[1::3], y[1::3]), (df[2::3], y[2::3])]


def rate(cols, k):
    (Xa, ya), (Xb, yb) = box[0], box[int(str(k))]
    return LogisticRegression().fit(Xa[cols], ya).score(Xb[cols], yb)


def grow(cols):
    if len(cols) == 3:
        return cols
    return grow(max(([*cols, c] for c in df if c not in cols), key=lambda cs: rate(cs, 1)))


print(rate(grow([]), 2))
