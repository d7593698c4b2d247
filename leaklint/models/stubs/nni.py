from leaklint import effects


def report_final_result(metric):
    figure = metric.get("default") if effects.kind(metric) == "dict" else metric
    effects.chosen_by_tuner(figure)
