import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

df = pd.read_csv("d.csv")
df = df.drop_duplicates()
steps = make_column_transformer((CountVectorizer(), "text"), (OneHotEncoder(), ["topic"]))
print(cross_val_score(make_pipeline(steps, MultinomialNB()), df[["text", "topic"]], df.y).mean())
