"""The outcome has two fields. The time is the one that gives it away as a feature."""


def from_dataframe(event, time, data):
    return data[time]


def from_arrays(event, time, *args, **kwargs):
    return time
