from leaklint import effects


def setup(data=None, *args, test_data=None, data_split_shuffle=True, **kwargs):
    """It holds out some rows, on which later calls score their models."""
    effects.save(effects.random_split(data, shuffle=data_split_shuffle) if test_data is None else test_data)
    return effects.unknown()
