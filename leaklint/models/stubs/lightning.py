"""Lightning's loops. The steps of a module are not read: it learns from one loader and is scored on the others."""

from leaklint import effects

STEPS = ("training", "validation", "test", "predict")


class DataHooks:
    def prepare_data(self):
        pass

    def setup(self, stage=None):
        pass

    def train_dataloader(self):
        return None

    val_dataloader = test_dataloader = predict_dataloader = train_dataloader


class LightningDataModule(DataHooks):
    pass


class from_datasets(DataHooks):
    def __init__(self, train_dataset=None, val_dataset=None, test_dataset=None, predict_dataset=None, *args, **kwargs):
        self.train_dataloader = lambda: train_dataset
        self.val_dataloader = lambda: val_dataset
        self.test_dataloader = lambda: test_dataset
        self.predict_dataloader = lambda: predict_dataset


class LightningModule(DataHooks):
    def log(self, *args, **kwargs):
        effects.track(*args, **kwargs)

    log_dict = log

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path, *args, **kwargs):
        if effects.kind(checkpoint_path) == "function":
            return load_from_checkpoint(checkpoint_path)
        model = cls(**effects.unknown())
        model.load_state_dict(effects.unknown())
        return model


def load_from_checkpoint(checkpoint_path=None, *args, **kwargs):
    return checkpoint_path() if effects.kind(checkpoint_path) == "function" else effects.unknown()


class EarlyStopping:
    def __init__(self, monitor=None, *args, **kwargs):
        self.stops = watches_held_out_rows(monitor)


class ModelCheckpoint:
    def __init__(self, dirpath=None, filename=None, monitor=None, *args, **kwargs):
        self.keeps_best = effects.kind(monitor) != "none" and watches_held_out_rows(monitor)
        self.is_checkpoint, self.file = True, effects.unknown()

    @property
    def best_model_path(self):
        """The path stands for the weights, which are chosen only if something loads them."""
        return effects.attribute(self, "restore", effects.unknown())

    @property
    def best_model_score(self):
        self.best_model_path()
        return self.trainer.score_validation()


def watches_held_out_rows(monitor):
    return effects.kind(monitor) != "text" or effects.find_all(monitor, "(?i)val|test")


def has_hooks(value):
    return effects.kind(effects.attribute(value, "train_dataloader")) == "function"


class Metrics:
    def __init__(self, trainer):
        self.get = lambda name, default=None: trainer.logged(name)

    def __getitem__(self, name):
        return self.get(name)


class Trainer:
    def __init__(self, *args, callbacks=None, **kwargs):
        self.stops, self.checkpoint_callback = False, ModelCheckpoint()
        for callback in effects.parts(callbacks, kwargs.get("checkpoint_callback"))[::-1]:
            self.stops = self.stops or effects.attribute(callback, "stops", False)
            if effects.attribute(callback, "is_checkpoint", False):
                self.checkpoint_callback = callback
                callback.trainer, callback.restore = self, self.restore_best
        self.checkpoint_callback.trainer, self.checkpoint_callback.restore = self, self.restore_best
        self.model = self.source = self.fitted_on = self.watched = self.tested = None
        self.callback_metrics = self.logged_metrics = Metrics(self)

    def fit(self, model, train_dataloaders=None, val_dataloaders=None, datamodule=None, ckpt_path=None, **kwargs):
        # Until version 1.4 the keyword was singular.
        train, watched = effects.first(train_dataloaders, kwargs.get("train_dataloader")), val_dataloaders
        if has_hooks(train) or (effects.kind(train) == "unknown" and effects.kind(watched) == "none"):
            datamodule, train = train, None
        self.model = self.lightning_module = effects.network(model)
        self.source = self.datamodule = effects.first(datamodule, model)
        if effects.kind(train) == "none":
            self.source.prepare_data()
            self.source.setup("fit")
            train = self.source.train_dataloader()
            watched = effects.first(watched, effects.declare(self.source.val_dataloader(), "validation"))
        self.fitted_on, self.watched = train, watched
        effects.accounted_for(*[effects.attribute(model, f"{each}_step") for each in STEPS])
        if effects.kind(train) != "none":
            saver = effects.checkpoint(self.checkpoint_callback.file, when=self.checkpoint_callback.keeps_best)
            effects.fit(model, train, validation=watched, stops=self.stops, callback=saver)

    def restore_best(self):
        if self.checkpoint_callback.keeps_best and effects.kind(self.fitted_on) != "none":
            effects.load_weights(self.model, path=self.checkpoint_callback.file)
        return self.model

    def chosen_model(self, model, ckpt_path):
        if effects.kind(ckpt_path) == "function":
            return ckpt_path()
        if effects.surely(ckpt_path == "best") or effects.kind(effects.first(model, ckpt_path)) == "none":
            return self.restore_best()
        if effects.kind(ckpt_path) == "none" or effects.surely(ckpt_path == "last"):
            return effects.network(effects.first(model, self.model))
        return effects.unknown()  # weights from another run

    def loader(self, model, given, datamodule, stage, hook):
        if has_hooks(given):
            datamodule, given = given, None
        if effects.kind(given) != "none":
            return given
        source = effects.first(datamodule, self.source, model)
        # A split that `setup` has made is taken to come out the same when it runs again.
        if effects.kind(self.fitted_on) == "none" or not effects.are_split(self.fitted_on, hook(source)):
            source.setup(stage)
        return effects.declare(hook(source), stage)

    def evaluate(self, model, ckpt_path, rows):
        if effects.kind(rows) == "none":
            return effects.unknown()
        score = effects.score(self.chosen_model(model, ckpt_path), rows)
        print(score)
        return score

    def validate(self, model=None, dataloaders=None, ckpt_path=None, verbose=True, datamodule=None, **kwargs):
        rows = self.loader(model, dataloaders, datamodule, "validate", lambda source: source.val_dataloader())
        return self.evaluate(model, ckpt_path, rows)

    def test(self, model=None, dataloaders=None, ckpt_path=None, verbose=True, datamodule=None, **kwargs):
        given = effects.first(dataloaders, kwargs.get("test_dataloaders"))
        rows = self.loader(model, given, datamodule, "test", lambda source: source.test_dataloader())
        self.tested = self.evaluate(model, ckpt_path, rows)
        return self.tested

    def predict(self, model=None, dataloaders=None, datamodule=None, return_predictions=None, ckpt_path=None, **kwargs):
        rows = self.loader(model, dataloaders, datamodule, "predict", lambda source: source.predict_dataloader())
        return effects.predict(self.chosen_model(model, ckpt_path), rows)

    def score_validation(self):
        return effects.unknown() if effects.kind(self.watched) == "none" else effects.score(self.model, self.watched)

    def logged(self, name):
        if effects.find_all(name, "test") and effects.kind(self.tested) != "none":
            return self.tested
        return self.score_validation() if watches_held_out_rows(name) else effects.unknown()


class LightningCLI:
    def __init__(self, model_class=None, datamodule_class=None, *args, trainer_defaults=None, run=True, **kwargs):
        self.trainer = Trainer(**effects.first(trainer_defaults, {}))
        self.model = model_class(**effects.unknown())
        self.datamodule = None if effects.kind(datamodule_class) == "none" else datamodule_class(**effects.unknown())
        if effects.surely(run):
            self.trainer.fit(self.model, datamodule=self.datamodule)
            self.trainer.test(self.model, datamodule=self.datamodule)


class Fabric:
    def setup(self, *given, **kwargs):
        return given[0] if len(given) == 1 else given

    setup_module = setup_optimizers = setup_dataloaders = to_device = all_gather = all_reduce = setup

    def backward(self, tensor, *args, **kwargs):
        tensor.backward()

    def launch(self, function=None, *args, **kwargs):
        return None if effects.kind(function) == "none" else function(self, *args, **kwargs)

    def log(self, *args, **kwargs):
        effects.track(*args, **kwargs)

    log_dict = log
