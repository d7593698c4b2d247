class PrivacyEngine:
    def __init__(self, *args, **kwargs):
        pass

    def make_private(self, module, optimizer, data_loader, **kwargs):
        return module, optimizer, data_loader

    make_private_with_epsilon = make_private
