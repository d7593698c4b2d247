"""Tasks are taken to run in the order of their definition."""

from leaklint import effects

XCOMS = {}


class TaskInstance:
    def __init__(self, task_id):
        self.task_id = task_id

    def xcom_push(self, key, value):
        XCOMS[key] = value

    def xcom_pull(self, task_ids=None, key="return_value", **kwargs):
        name = task_ids if effects.surely(key == "return_value") else key
        return XCOMS[name] if effects.surely(name in list(XCOMS.keys())) else effects.unknown()


def PythonOperator(python_callable, task_id=None, op_args=(), op_kwargs=None, **kwargs):
    def run():
        task = TaskInstance(task_id)
        XCOMS[task_id] = python_callable(*op_args, ti=task, task_instance=task, **effects.first(op_kwargs, {}))

    effects.defer(run)
    return effects.unknown()
