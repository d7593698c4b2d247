import os

from leaklint import effects


def ratio(input, output="output", *args, group_prefix=None, group=None, **kwargs):
    """split-folders deals out the files of a folder, unless it is told which belong together."""
    if group_prefix is None and group is None:
        effects.save(effects.random_split(os.listdir(input), shuffle=True))


class Pipeline:
    """Augmentor's writes its variants into a folder below the pictures."""

    def __init__(self, source_directory=None, output_directory="output", *args, **kwargs):
        self.source, self.output = source_directory, output_directory

    def sample(self, *args, **kwargs):
        for name in os.listdir(self.source):
            effects.save_variants(name, f"{self.source}/{self.output}/{name}")
