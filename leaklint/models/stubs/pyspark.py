"""Spark's stages read and write named columns of one table, and a fit returns a new object."""

import copy

import pyspark
from pyspark.sql.functions import col

from leaklint import effects

# The columns in a vector that was made of all but some of them, which no lineage by name can hold.
ASSEMBLED = {}


def session(*args, **kwargs):
    return pyspark.session


def read(path=None, *args, **kwargs):
    """Without a path, the reader's options say what is read, so each call gives other rows."""
    return pyspark.session.table(effects.first(path, effects.unknown()))


class Writer:
    def __init__(self, table):
        self.table = table

    def mode(self, *args, **kwargs):
        return self

    format = option = options = partitionBy = mode

    def save(self, path=None, *args, **kwargs):
        effects.save(self.table, path)

    saveAsTable = parquet = csv = json = orc = save


def createOrReplaceTempView(self, name):
    effects.save(self, name)


class broadcast:
    def __init__(self, context, value):
        self.value = value


def as_column(column):
    return col(column) if effects.kind(column) == "text" else column


def mean(column, *args, **kwargs):
    return effects.statistic(as_column(column))


def explode(column):
    return as_column(column).explode()


def lag(column, offset=1, *args, **kwargs):
    return as_column(column).shift(offset)


def lead(column, offset=1, *args, **kwargs):
    return as_column(column).shift(-offset)


def udf(*args, **kwargs):
    return lambda *columns: effects.combine(*[as_column(each) for each in columns])


pandas_udf = udf


class WindowSpec:
    def __init__(self, keys=(), is_ordered=False, end=None):
        self.keys, self.is_ordered, self.end = keys, is_ordered, end

    def partitionBy(self, *keys):
        return WindowSpec(keys, self.is_ordered, self.end)

    def orderBy(self, *keys):
        return WindowSpec(self.keys, True, self.end)

    def rowsBetween(self, start, end):
        return WindowSpec(self.keys, self.is_ordered, end)

    rangeBetween = rowsBetween


partitionBy, orderBy = WindowSpec().partitionBy, WindowSpec().orderBy


def over(self, window):
    if effects.kind(self) == "column":
        return self
    if not effects.attribute(window, "is_ordered", True):
        return effects.per_group(self, window.keys)
    # An ordered window ends at the row itself, unless its frame says otherwise.
    end = effects.attribute(window, "end")
    return col(*effects.inputs(self)).shift(-end) if effects.kind(end) == "number" and end else effects.combine()


def alias(self, name, **kwargs):
    """A table's alias changes nothing, and a column's names it."""
    return self if effects.kind(self) == "table" else effects.rename(self, name)


def withColumn(self, colName, col):
    return self.assign(**{colName: col})


def withColumns(self, colsMap):
    return self.assign(**colsMap)


def drop(self, *cols, **kwargs):
    """Without columns it is `na.drop()`."""
    return effects.drop(self, cols) if cols else self


def filter(self, condition):
    return self.query(condition) if effects.kind(condition) == "text" else effects.filter(self, condition)


def sample(self, withReplacement=None, fraction=None, seed=None):
    # The first argument may also be the fraction.
    return effects.sample(self, effects.surely(withReplacement is True) and effects.kind(fraction) != "none")


def groupBy(self, *cols):
    return effects.group(self, cols)


def agg(self, *exprs):
    named = [list(each) if effects.kind(each) == "dict" else effects.inputs(each) for each in exprs]
    return effects.statistic(self.select(named))


def statistic_of(self, *cols, **kwargs):
    return effects.statistic(self.select([each for each in effects.parts(cols) if effects.kind(each) == "text"]))


def setter(name):
    def set_column(self, value):
        return self.setParams(**{name: value})

    return set_column


setInputCol, setInputCols = setter("inputCol"), setter("inputCols")
setOutputCol, setOutputCols = setter("outputCol"), setter("outputCols")
setFeaturesCol, setLabelCol, setPredictionCol = setter("featuresCol"), setter("labelCol"), setter("predictionCol")


def getOutputCol(self):
    return effects.attribute(self, "outputCol", effects.unknown())


def features(stage, dataset):
    given = [effects.attribute(stage, name) for name in ("inputCol", "inputCols", "featuresCol", "itemCol")]
    return dataset[effects.first(*given, "features")]


def fit(self, dataset, params=None):
    return fitted_on(self, features(self, dataset), dataset)


def fit_predictor(self, dataset, params=None):
    given, name = features(self, dataset), effects.attribute(self, "featuresCol", "features")
    if effects.surely(name in ASSEMBLED) and effects.kind(ASSEMBLED[name]) == "table":
        given = effects.side_by_side([given, ASSEMBLED[name]])
    return fitted_on(self, given, dataset)


def fit_recommender(self, dataset, params=None):
    self.setParams(labelCol=effects.attribute(self, "ratingCol", "rating"))
    return fitted_on(self, features(self, dataset), dataset)


def fitted_on(stage, given, dataset):
    if effects.attribute(stage, "is_fitted", False):
        return stage  # in a pipeline, a stage that was fitted before
    fitted = copy.copy(stage)
    effects.fit(fitted, given, dataset[effects.attribute(stage, "labelCol", "label")])
    fitted.is_fitted = True
    return fitted


def transform(self, dataset, params=None):
    sources, targets = effects.attribute(self, "inputCols"), effects.attribute(self, "outputCols")
    if effects.kind(targets) == "none":
        ASSEMBLED[getOutputCol(self)] = dataset[sources] if effects.kind(sources) == "unknown" else []
        return dataset.withColumn(getOutputCol(self), effects.transform(self, features(self, dataset)))
    if effects.kind(sources) != "list" or effects.kind(targets) != "list":
        return effects.transform(self, dataset)
    for source, target in zip(sources, targets, strict=True):
        dataset = dataset.withColumn(target, effects.transform(self, dataset[source]))
    return dataset


def add_predictions(self, dataset, params=None):
    guesses = effects.predict(self, features(self, dataset))
    for name in (effects.attribute(self, "predictionCol", "prediction"), "probability", "rawPrediction"):
        dataset = dataset.withColumn(name, guesses)
    return dataset


def summarize(self, dataset):
    return effects.score(self, features(self, dataset))


def evaluate(self, dataset, params=None):
    return effects.metric(dataset)


class Transformer:
    def fit(self, dataset, params=None):
        return self

    def transform(self, dataset, params=None):
        return self._transform(dataset)


class Pipeline:
    def __init__(self, stages=None):
        self.stages = stages

    def setStages(self, value):
        self.stages = value
        return self

    def fit(self, dataset, params=None):
        stages = effects.parts(self.stages)

        def fit_stage(stage):
            nonlocal dataset
            fitted = stage.fit(dataset)
            dataset = fitted.transform(dataset)
            return fitted

        earlier = effects.in_turn(fit_stage, stages[:-1])
        return PipelineModel([*earlier, *[last.fit(dataset) for last in stages[-1:]]])


class PipelineModel(Transformer):
    def __init__(self, stages):
        self.stages = stages

    def _transform(self, dataset):
        def apply(stage):
            nonlocal dataset
            dataset = stage.transform(dataset)

        effects.in_turn(apply, self.stages)
        return dataset


class CrossValidator:
    """It scores the candidates on folds of its rows, and fits the best on all of them."""

    def __init__(self, estimator=None, *args, foldCol="", **kwargs):
        self.estimator, self.fold_column = estimator, foldCol

    def setFoldCol(self, value):
        self.fold_column = value
        return self

    def setEstimator(self, value):
        self.estimator = value
        return self

    def setEvaluator(self, value):
        return self

    setEstimatorParamMaps = setNumFolds = setTrainRatio = setSeed = setParallelism = setCollectSubModels = setEvaluator

    def fit(self, dataset, params=None):
        folds = effects.given_folds() if self.fold_column else effects.random_folds()
        for train, held_out in folds.split(dataset):
            scores = effects.metric(self.estimator.fit(dataset.loc[train]).transform(dataset.loc[held_out]))
        made = PipelineModel([self.estimator.fit(dataset)])
        made.bestModel = made.stages[0]
        made.avgMetrics = made.validationMetrics = scores
        return made


TrainValidationSplit = CrossValidator
