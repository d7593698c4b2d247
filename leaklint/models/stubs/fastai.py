import os

import pandas
import torch

from leaklint import effects


def at_random(rows, seed=None):
    return DataLoaders(*effects.random_split(rows, ["train", "validation"], seed=seed))


def as_given(rows):
    """A column, a folder or a function says which rows validate. That may well keep groups and time order."""
    return DataLoaders(*effects.unknown_split(rows))


class DataLoaders:
    def __init__(self, train=None, valid=None, *args, **kwargs):
        self.train = self.train_ds = train
        self.valid = self.valid_ds = effects.declare(valid, "validation")

    @classmethod
    def from_dsets(cls, *sets, **kwargs):
        return DataLoaders(*[torch.utils.data.DataLoader(each) for each in sets])

    def test_dl(self, test_items, *args, **kwargs):
        return test_items

    def cuda(self):
        return self


class ImageDataLoaders(DataLoaders):
    @classmethod
    def from_df(cls, df, *args, seed=None, valid_col=None, valid_idx=None, **kwargs):
        is_random = effects.kind(effects.first(valid_col, valid_idx)) == "none"
        return at_random(df, seed) if is_random else as_given(df)

    @classmethod
    def from_csv(cls, path, csv_fname="labels.csv", *args, **kwargs):
        return cls.from_df(pandas.read_csv(os.path.join(path, csv_fname)), **kwargs)

    @classmethod
    def from_folder(cls, path, *args, valid_pct=None, seed=None, **kwargs):
        files = os.listdir(path)
        return as_given(files) if effects.kind(valid_pct) == "none" else at_random(files, seed)

    @classmethod
    def from_path_func(cls, path, fnames, *args, seed=None, **kwargs):
        return at_random(fnames, seed)

    from_name_func = from_name_re = from_path_re = from_lists = from_label_func = from_path_func


class TabularDataLoaders(ImageDataLoaders):
    @classmethod
    def from_csv(cls, csv, *args, **kwargs):
        return cls.from_df(pandas.read_csv(csv), **kwargs)


SegmentationDataLoaders = TextDataLoaders = ImageDataLoaders
CollabDataLoaders = TabularDataLoaders


class RandomSplitter:
    def __init__(self, valid_pct=0.2, seed=None):
        self.seed, self.is_random = seed, True

    def __call__(self, rows):
        return self


def split(rows, splitter):
    is_random = effects.surely(effects.attribute(splitter, "is_random", False))
    return at_random(rows, splitter.seed) if is_random else as_given(rows)


class DataBlock:
    def __init__(self, *args, get_items=None, splitter=None, **kwargs):
        self.get_items, self.splitter = get_items, effects.first(splitter, RandomSplitter())

    def dataloaders(self, source, *args, **kwargs):
        return split(source if effects.kind(self.get_items) == "none" else self.get_items(source), self.splitter)

    def new(self, *args, **kwargs):
        return self


class Part:
    """Its processors learn from the training rows alone."""

    def __init__(self, rows):
        self.items = rows
        self.xs = self.conts = self.cats = self.y = self.ys = rows.select_dtypes(effects.unknown())


class TabularPandas:
    def __init__(self, df, *args, splits=None, **kwargs):
        self.sets = split(df, splits)
        self.train, self.valid = Part(self.sets.train), Part(self.sets.valid)

    def dataloaders(self, *args, **kwargs):
        return self.sets


class Learner:
    def __init__(self, dls=None, *args, cbs=None, **kwargs):
        self.dls, self.cbs, self.model = dls, cbs, torch.nn.Module()

    def fit(self, *args, cbs=None, **kwargs):
        effects.fit(self.model, self.dls.train, validation=self.dls.valid, callbacks=[self.cbs, cbs])

    fit_one_cycle = fine_tune = fit_flat_cos = fit_sgdr = fit

    def validate(self, ds_idx=1, dl=None, **kwargs):
        return effects.score(self.model, effects.first(dl, self.dls.valid))

    def get_preds(self, ds_idx=1, dl=None, **kwargs):
        rows = effects.first(dl, self.dls.train if effects.surely(ds_idx == 0) else self.dls.valid)
        return effects.predict(self.model, rows), rows

    def to_fp16(self, *args, **kwargs):
        return self

    tta = get_preds
    to_fp32 = load = to_fp16
