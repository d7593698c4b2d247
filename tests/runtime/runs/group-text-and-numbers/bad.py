# expect: group
import pandas as pd
from scipy.sparse import hstack
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import train_test_split
from sklearn.svm import LinearSVC

df = pd.read_csv("r.csv")
a, b = train_test_split(df, random_state=0)
v = CountVectorizer().fit(a.body)


def make(t):
    return hstack([v.transform(t.body), t[["n"]].values / 50]).tocsr()


print(LinearSVC().fit(make(a), a.fake).score(make(b), b.fake))
