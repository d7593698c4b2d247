from leaklint import effects


class Embedding:
    """Whatever is looked up in it carries what it learned."""

    def __init__(self, sentences=None, *args, documents=None, corpus=None, **kwargs):
        self.wv = self.dv = self.docvecs = self
        self.learned = effects.unknown()
        self.train(effects.first(sentences, documents, corpus))

    def train(self, corpus_iterable=None, *args, sentences=None, **kwargs):
        if (corpus := effects.first(corpus_iterable, sentences)) is not None:
            self.learned = effects.learn(corpus)[1]

    def __getitem__(self, words, *args, **kwargs):
        return effects.combine(words, self.learned)

    infer_vector = get_vector = get_mean_vector = get_document_topics = __getitem__
