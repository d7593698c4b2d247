from leaklint import effects


class BaseModel:
    @classmethod
    def model_validate(cls, obj, **kwargs):
        return cls(**obj)

    parse_obj = model_validate

    def model_dump(self, **kwargs):
        # `exclude=` and the like leave keys out.
        return effects.unknown() if kwargs else vars(self)

    dict = model_dump


class BaseSettings(BaseModel):
    def __post_init__(self):
        effects.from_environment(self)


def Field(default=..., default_factory=None, **kwargs):
    return effects.default(default) if default_factory is None else default_factory()
