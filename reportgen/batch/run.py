"""Making every report that was asked for. One failure does not stop the rest."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from reportgen import pipeline
from reportgen.batch.failures import record_failure, record_stopped_run
from reportgen.batch.orders import Order, call_inputs, take_orders
from reportgen.batch.outcomes import Event, Failed, Written, damage_notices
from reportgen.batch.request import Request
from reportgen.batch.tasks import Task, task_lists
from reportgen.batch.workers import Workers
from reportgen.deliver.history import read_history
from reportgen.deliver.output_folder import OutputFolder
from reportgen.pipeline import Job, Product, Stage
from reportgen.render.formats import INDEX_PAGE
from reportgen.render.press import Press

_QUEUED_PER_WORKER = 3  # enough to keep them busy, and few enough to keep memory flat
_MOST_CELLS_SENT = 16_000_000  # a larger table is on disk here, and would have to fit in a worker's memory


@dataclass(frozen=True, eq=False)
class Batch:
    workers: Workers
    date: datetime
    wants_job_summary: bool
    on_stage: Callable[[Stage], None]
    press: Press  # for the reports that are not sent to a worker whole
    adds_to_history: bool

    def run(self, request: Request) -> Iterator[Event]:
        orders = take_orders(request)
        style = next((order for order in orders if isinstance(order, Order)), None)
        inputs = style.inputs if style else call_inputs(request)
        shared = request.out if len(orders) > 1 else None
        if shared:
            OutputFolder(shared, inputs).check([INDEX_PAGE])
        outcomes: list[Written | Failed] = []
        for event in _noting(self._run_orders(orders), outcomes):
            if isinstance(event, Failed):
                record_failure(event, inputs, self.date)
            yield event
        if shared and style:
            from reportgen.batch.indexing import index_specs

            yield index_specs(shared, style, outcomes, self.date)
        elif shared and isinstance(first := orders[0], Failed):
            record_stopped_run(request, first.error)

    def _run_orders(self, orders: Sequence[Order | Failed]) -> Iterator[Event]:
        for item in task_lists(orders):
            if not isinstance(item, list):
                yield item
            elif item[0].group is None:
                yield from self._make(item)
            else:
                yield from self._make_groups(item)

    def _make_groups(self, tasks: Sequence[Task]) -> Iterator[Event]:
        outcomes: list[Written | Failed] = []
        yield from _noting(self._make(tasks), outcomes)
        from reportgen.batch.indexing import index_groups

        order = tasks[0].order
        try:
            yield index_groups(tasks, outcomes, self.date)
        except Exception as error:
            yield Failed(order.name, None, order.folder, error, wants_junit=order.wants_junit)

    def _make(self, tasks: Sequence[Task]) -> Iterator[Event]:
        """Outcomes come in a fixed order, so that a log reads the same on every run."""
        queue: deque[tuple[Task, Callable[[], Product]]] = deque()
        for task in tasks:
            try:
                job = self._job(task)
                is_sent = self._is_worth_sending(job, len(tasks))
                result = (
                    self.workers.send(partial(pipeline.produce, job))
                    if is_sent
                    else partial(pipeline.produce, job, self.on_stage, self.press)
                )
            except Exception as error:
                yield task.failed(error)
                continue
            yield from damage_notices(job.history, task.history)
            queue.append((task, result))
            del job, result  # or a large table would live on while the next is read
            while len(queue) > (_QUEUED_PER_WORKER * self.workers.count if is_sent else 0):
                yield self._finish(*queue.popleft())
        while queue:
            yield self._finish(*queue.popleft())

    def _job(self, task: Task) -> Job:
        order = task.order
        self.on_stage("read")
        return Job(
            name=order.name,
            table=task.load(),
            words=order.words,
            look=order.look,
            formats=order.spec.output.formats,
            history=read_history(task.history),
            date=self.date,
            wants_job_summary=self.wants_job_summary and task.group is None,  # for groups, the index is it
        )

    def _is_worth_sending(self, job: Job, tasks: int) -> bool:
        cells = len(job.table.dataset) * len(job.table.dataset.columns)
        return self.workers.is_remote or (min(self.workers.count, tasks) > 1 and cells <= _MOST_CELLS_SENT)

    def _finish(self, task: Task, result: Callable[[], Product]) -> Written | Failed:
        try:
            product = result()
            history = task.history.path if task.history and self.adds_to_history else None
            delivery = pipeline.deliver(product, OutputFolder(task.folder, task.order.inputs), history)
        except Exception as error:
            return task.failed(error)
        return Written(
            task.order.name, task.group, task.folder, delivery, product.digest, product.job_summary
        )


def _noting(events: Iterator[Event], outcomes: list[Written | Failed]) -> Iterator[Event]:
    """Pass the events on, and keep the outcomes among them for an index."""
    for event in events:
        if isinstance(event, Written | Failed):
            outcomes.append(event)
        yield event
