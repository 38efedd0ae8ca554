"""`reportgen check`: read the data and fit each model, without rendering or writing a report."""

from collections.abc import Iterator

from reportgen.output.files.history import read_history
from reportgen.run import pipeline
from reportgen.run.batch.events import Checked, Event, damage_notices
from reportgen.run.batch.request import BatchRequest
from reportgen.run.batch.specs import load_specs, reports_of
from reportgen.run.batch.tasks import Task, task_lists


def check(request: BatchRequest) -> Iterator[Event]:
    for item in task_lists([one for loaded in load_specs(request) for one in reports_of(loaded)]):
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
    language = task.loaded.spec.language
    yield from damage_notices(history, task.history, language)
    failed_gates = tuple(gate.name for gate in analysis.failed_gates)
    yield Checked(
        task.loaded.name,
        task.group,
        len(table.dataset),
        table.rows_read,
        failed_gates,
        language,
        task.loaded.question,
    )
