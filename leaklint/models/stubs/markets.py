import yfinance


class Ticker:
    def __init__(self, *args, **kwargs):
        pass

    def history(self, *args, **kwargs):
        return yfinance.download()
