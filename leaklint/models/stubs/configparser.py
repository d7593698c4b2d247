from leaklint import effects


class ConfigParser:
    def __init__(self, *args, **kwargs):
        self.settings = effects.unknown()

    def read(self, filenames, *args, **kwargs):
        self.settings = effects.read_ini(filenames)

    read_file = read

    def __getitem__(self, section):
        return self.settings[section]

    def get(self, section, option, **kwargs):
        return self.settings[section][option]
