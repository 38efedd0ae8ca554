"""Everything that a run does, short of wording, drawing and writing."""

from collections.abc import Iterator

from reportgen import pipeline
from reportgen.batch.orders import take_orders
from reportgen.batch.outcomes import Checked, Event, damage_notices
from reportgen.batch.request import Request
from reportgen.batch.tasks import Task, task_lists
from reportgen.deliver.history import read_history


def check(request: Request) -> Iterator[Event]:
    for item in task_lists(take_orders(request)):
        if isinstance(item, list):
            for task in item:
                yield from _check(task)
        else:
            yield item


def _check(task: Task) -> Iterator[Event]:
    try:
        table, history = task.load(), read_history(task.history)
        analysis = pipeline.analyse(table, None, pipeline.run_date())
    except Exception as error:
        yield task.failed(error)
        return
    yield from damage_notices(history, task.history)
    failed_gates = tuple(gate.name for gate in analysis.failed_gates)
    yield Checked(task.order.name, task.group, len(table.dataset), table.rows_read, failed_gates)
