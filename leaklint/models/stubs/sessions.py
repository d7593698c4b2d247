"""TensorFlow 1. The graph is not read: a session is one network, which learns from or predicts what it is fed."""

import keras

from leaklint import effects

LATEST = {"session": None, "saved": None}


class TrainingStep:
    trains = True

    def __init__(self, *args, **kwargs):
        pass

    def run(self, feed_dict=None, session=None):
        return evaluate(self, feed_dict, session)


class Reset(TrainingStep):
    trains, resets = False, True


class Optimizer:
    def __init__(self, *args, **kwargs):
        pass

    def minimize(self, *args, **kwargs):
        return TrainingStep()

    apply_gradients = minimize


def group(*inputs, **kwargs):
    return effects.first(*[each for each in effects.parts(inputs) if has(each, "trains")], effects.unknown())


def has(fetches, attribute):
    return len([each for each in effects.parts(fetches) if effects.attribute(each, attribute, False)]) > 0


def evaluate(tensor, feed_dict=None, session=None):
    session = effects.first(session, LATEST["session"])
    return effects.unknown() if effects.kind(session) == "none" else session.run(tensor, feed_dict)


class Session:
    def __init__(self, *args, **kwargs):
        self.network, LATEST["session"] = keras.Model(), self

    def run(self, fetches, feed_dict=None, *args, **kwargs):
        if has(fetches, "resets"):
            effects.load_weights(self.network)
        given = effects.parts(feed_dict)
        fed = [each for kind in ("table", "unknown") for each in given if effects.kind(each) == kind]
        if effects.kind(feed_dict) != "dict" or len(fed) == 0:
            return effects.unknown()
        # A third array may be a mask, which picks some of the rows.
        tables = [each for each in fed if effects.kind(each) == "table"]
        rows = effects.some_batches(fed[0], effects.unknown()) if len(tables) > 2 else fed[0]
        result = effects.predict(self.network, rows)
        if len(fed) > 1:
            result = effects.combine(result, effects.metric(result, fed[1]))
        if has(fetches, "trains"):
            effects.backward(result)
        return [result for _ in fetches] if effects.kind(fetches) == "list" else result


class Saver:
    def __init__(self, *args, **kwargs):
        pass

    def save(self, sess, *args, **kwargs):
        LATEST["saved"] = sess.network
        effects.track(sess.network)

    def restore(self, sess, *args, **kwargs):
        sess.network = effects.first(LATEST["saved"], sess.network)
