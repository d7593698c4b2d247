import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

df = pd.read_csv("posts.csv")
df = df[~df.body.str.lower().str.rstrip("!").duplicated()]
Xa, Xb, ya, yb = train_test_split(df.body, df.y, random_state=0)
print(make_pipeline(TfidfVectorizer(), LinearSVC(random_state=0)).fit(Xa, ya).score(Xb, yb))
