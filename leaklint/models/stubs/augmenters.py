class Compose:
    def __init__(self, *args, **kwargs):
        pass

    def __call__(self, *args, **targets):
        return {name: value * 1 for name, value in targets.items()}
