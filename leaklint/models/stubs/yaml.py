import yaml
from omegaconf import OmegaConf

from leaklint import effects


def Box(entries=None, **named):
    return named if entries is None else entries


ConfigBox = EasyDict = Munch = munchify = Dict = ConfigDict = FrozenConfigDict = Box


def YAML(*args, **kwargs):
    """The reader of ruamel.yaml has the functions of PyYAML as methods."""
    return yaml


def params_show(target="params.yaml", *args, **kwargs):
    return yaml.safe_load(target)


class Document:
    """What StrictYAML reads."""

    def __init__(self, yaml_string, *args, **kwargs):
        self.data = yaml.safe_load(yaml_string)


def Dynaconf(settings_files=None, settings_file=None, environments=False, **kwargs):
    files = effects.parts(settings_files, settings_file)
    if environments or not files:
        return effects.unknown()
    # The later file wins.
    return OmegaConf.merge(*[yaml.safe_load(each) for each in files])


def from_dict(data_class, data, config=None):
    """Its fields hold what the dict holds."""
    return OmegaConf.merge(data_class, data)
