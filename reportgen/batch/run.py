"""Making every report that was asked for. One failure does not stop the rest."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from reportgen import pipeline
from reportgen.batch.orders import Order, Request, take_orders
from reportgen.batch.outcomes import Checked, Event, Failed, Notice, Started, Written
from reportgen.batch.workers import Workers
from reportgen.data.table import Table
from reportgen.deliver.history import history_folder, read_history
from reportgen.deliver.names import folder_names
from reportgen.errors import MachineError
from reportgen.pipeline import Job, Product, Stage

_QUEUED_PER_WORKER = 3  # enough to keep them busy, and few enough to keep memory flat
_MOST_CELLS_SENT = 16_000_000  # a larger table is on disk here, and would have to fit in a worker's memory
_SECONDS_BETWEEN_CHECKS = 10


@dataclass(frozen=True, eq=False)
class Task:
    """One report to make."""

    order: Order
    group: str | None
    folder: Path
    load: Callable[[], Table]

    @property
    def history(self) -> Path | None:
        return history_folder(self.order.spec, self.order.origin.folder, self.group)

    def failed(self, error: Exception) -> Failed:
        return Failed(self.order.name, self.group, self.folder, error)


@dataclass(frozen=True, eq=False)
class Batch:
    workers: Workers
    date: datetime
    wants_job_summary: bool
    on_stage: Callable[[Stage], None]

    def run(self, request: Request) -> Iterator[Event]:
        for item in _task_lists(request):
            if not isinstance(item, list):
                yield item
                continue
            yield from self._make(item)

    def _make(self, tasks: Sequence[Task]) -> Iterator[Event]:
        """The outcomes come in the tasks' order, so that a log reads the same on every run."""
        yield Started(len(tasks))
        queue: deque[tuple[Task, Callable[[], Product]]] = deque()
        is_shared = self.workers.is_remote or min(self.workers.count, len(tasks)) > 1
        for task in tasks:
            try:
                with task.order.origin.locating_errors():
                    job = self._job(task)
            except Exception as error:
                yield task.failed(error)
                continue
            for name in job.history.damaged if job.history else ():
                yield Notice(f"Cannot read '{name}' in the history '{task.history}'. It is left as it is.")
            dataset = job.table.dataset
            is_sent = is_shared and (
                self.workers.is_remote or len(dataset) * len(dataset.columns) <= _MOST_CELLS_SENT
            )
            queue.append(
                (task, self._send(job) if is_sent else partial(pipeline.produce, job, self.on_stage))
            )
            del job, dataset
            while len(queue) > (_QUEUED_PER_WORKER * self.workers.count if is_sent else 0):
                yield self._finish(*queue.popleft())
        while queue:
            yield self._finish(*queue.popleft())

    def _job(self, task: Task) -> Job:
        order = task.order
        self.on_stage("read")
        history = read_history(task.history) if task.history else None
        wants_summary = self.wants_job_summary and task.group is None
        return Job(
            task.load(), order.words, order.look, order.spec.output.formats, history, self.date, wants_summary
        )

    def _send(self, job: Job) -> Callable[[], Product]:
        submit = partial(self.workers.executor.submit, pipeline.produce, job)
        first_try = submit()

        def result() -> Product:
            try:
                return self._await(first_try)
            except BrokenExecutor:
                # A death fails every job that was waiting. Only the culprit fails twice.
                try:
                    return self._await(submit())
                except BrokenExecutor:
                    raise MachineError(
                        "A worker died twice on this report. If memory is short, lower --jobs."
                    ) from None

        return result

    def _await(self, future: Future[Product]) -> Product:
        while not wait([future], _SECONDS_BETWEEN_CHECKS).done:
            self.workers.check()
        return future.result()

    def _finish(self, task: Task, result: Callable[[], Product]) -> Written | Failed:
        try:
            with task.order.origin.locating_errors():
                product = result()
                paths = pipeline.deliver(product, task.folder, task.history)
        except Exception as error:
            return task.failed(error)
        return Written(task.order.name, task.group, paths, product.digest, product.job_summary)


def check(request: Request) -> Iterator[Event]:
    """Everything short of wording, drawing and writing."""
    for item in _task_lists(request):
        if not isinstance(item, list):
            yield item
            continue
        yield Started(len(item))
        for task in item:
            try:
                with task.order.origin.locating_errors():
                    table = task.load()
                    pipeline.analyse(table, None, pipeline.run_date())
            except Exception as error:
                yield task.failed(error)
            else:
                yield Checked(task.order.name, task.group, len(table.dataset), table.rows_read)


def _task_lists(request: Request) -> Iterator[list[Task] | Failed | Notice]:
    """The single reports together, then the groups of each spec, whose data is read once."""
    from reportgen.data.load import load

    orders = list(take_orders(request))
    yield from (order for order in orders if isinstance(order, Failed))
    valid = [order for order in orders if isinstance(order, Order)]
    if singles := [order for order in valid if order.spec.each is None]:
        yield [Task(o, None, o.folder, partial(load, o.spec, o.origin.folder, o.data)) for o in singles]
    for order in valid:
        if order.spec.each is not None:
            yield from _group_tasks(order)


def _group_tasks(order: Order) -> Iterator[list[Task] | Failed | Notice]:
    from reportgen.data.load import load_groups

    try:
        with order.origin.locating_errors():
            groups = load_groups(order.spec, order.origin.folder, order.data)
    except Exception as error:
        yield Failed(order.name, None, order.folder, error)
        return
    if groups.ungrouped:
        yield Notice(
            f"{order.name}: rows in no report, as '{order.spec.each}' is empty: {groups.ungrouped:,}."
        )
    folders = folder_names(groups.names)
    yield [
        Task(order, name, order.folder / folders[name], partial(groups.table, name)) for name in groups.names
    ]
