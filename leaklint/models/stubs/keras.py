import keras
import tensorflow

from leaklint import effects


class Callback:
    def __init__(self, *args, **kwargs):
        pass

    def __after_fit__(self, model):
        self.model = model
        self.on_train_begin({})
        for epoch in range(effects.unknown()):
            self.on_epoch_end(epoch, effects.unknown())
        self.on_train_end({})

    def on_epoch_end(self, *args, **kwargs):
        pass

    on_train_begin = on_train_end = on_epoch_end


def flow(self, x, *args, subset=None, save_to_dir=None, **kwargs):
    if save_to_dir is not None:
        for name in effects.unknown():
            effects.save_variants(x, f"{save_to_dir}/{name}")
    return self.flow_from_dataframe(self.standardize(x), subset=subset)


def get_layer(self, *args, **kwargs):
    return self.layers[0]


def both_subsets(directory, *args, subset=None, **kwargs):
    load = keras.utils.image_dataset_from_directory
    return load(directory, subset="training", **kwargs), load(directory, subset="validation", **kwargs)


class GradientTape:
    def gradient(self, target, *args, **kwargs):
        effects.backward(target)


def shard(self, num_shards, index, *args, **kwargs):
    return self[index::num_shards]


def from_generator(generator, *others, args=None, **kwargs):
    return tensorflow.data.Dataset.from_tensor_slices(generator(*effects.first(args, ())))


def list_files(file_pattern, shuffle=True, seed=None, name=None):
    files = tensorflow.data.Dataset.from_tensor_slices(tensorflow.io.gfile.glob(file_pattern))
    return files.shuffle(seed=seed) if shuffle else files
