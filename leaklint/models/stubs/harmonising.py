from leaklint import effects


def neuroCombat(dat, *args, **kwargs):
    data, estimates = effects.learn(dat)
    return {"data": data, "estimates": estimates}
