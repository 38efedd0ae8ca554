"""Making every report that was asked for. One failure does not stop the rest."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct

from reportgen.data.export import Export
from reportgen.errors import errors_in
from reportgen.output.files.history import read_history
from reportgen.output.files.output_folder import OutputFolder
from reportgen.output.formats import INDEX_PAGE, PREDICTIONS
from reportgen.output.pages.processes import RenderProcesses
from reportgen.run import pipeline
from reportgen.run.batch.events import Event, Failed, Written, damage_notices
from reportgen.run.batch.executors import Workers
from reportgen.run.batch.failures import record_failure, record_stopped_run
from reportgen.run.batch.request import BatchRequest
from reportgen.run.batch.specs import LoadedSpec, index_names, load_specs, request_inputs
from reportgen.run.batch.tasks import Task, task_lists
from reportgen.run.pipeline import Job, Product, Stage
from reportgen.spec.schema import Format

if TYPE_CHECKING:
    from reportgen.run.batch.indexing import Indexer

_QUEUED_PER_WORKER = 3  # enough to keep them busy, and few enough to keep memory flat
_MOST_CELLS_SENT = 16_000_000  # a larger table is on disk here, and would have to fit in a worker's memory


class Batch(Struct, frozen=True, eq=False):
    """Makes the reports of a request, here or on workers, and writes them from this process."""

    workers: Workers
    date: datetime
    wants_job_summary: bool
    on_stage: Callable[[Stage], None]
    processes: RenderProcesses  # for the reports that are not sent to a worker whole
    adds_to_history: bool
    sends: bool = False

    def run(self, request: BatchRequest) -> Iterator[Event]:
        specs = load_specs(request)
        if not self.sends:
            return self._run(request, specs)
        from reportgen.run.mail.post import Post

        return Post(specs).following(self._run(request, specs))

    def _run(self, request: BatchRequest, specs: Sequence[LoadedSpec | Failed]) -> Iterator[Event]:
        first_valid = next((loaded for loaded in specs if isinstance(loaded, LoadedSpec)), None)
        inputs = first_valid.inputs if first_valid else request_inputs(request)
        shared = request.out if len(specs) > 1 else None
        formats = {
            format for one in specs if isinstance(one, LoadedSpec) for format in one.spec.output.formats
        }
        if shared:
            OutputFolder(shared, inputs).check(index_names(formats))
        outcomes: list[Written | Failed] = []
        for event in _collecting_outcomes(self._run_specs(specs, formats if shared else ()), outcomes):
            if isinstance(event, Failed):
                record_failure(event, inputs, self.date)
            yield event
        if shared and first_valid:
            yield from self._indexer(first_valid, outcomes).of_specs(shared, formats)
        elif shared and isinstance(first := specs[0], Failed):
            record_stopped_run(request, first.error)

    def _run_specs(
        self, specs: Sequence[LoadedSpec | Failed], indexed_as: Collection[Format]
    ) -> Iterator[Event]:
        """`indexed_as` has the formats of the indexes that will list these reports, if any will."""
        asking = [loaded for loaded in specs if isinstance(loaded, LoadedSpec) and loaded.questions]
        for item in task_lists([loaded for loaded in specs if loaded not in asking]):
            if not isinstance(item, list):
                yield item
            elif item[0].group is None:
                yield from self._make(item, indexed_as)
            else:
                yield from self._make_groups(item, indexed_as)
        for loaded in asking:
            events = self._run_specs(loaded.questions, {*indexed_as, *loaded.spec.output.formats})
            yield from self._with_index(loaded, events, lambda indexer: indexer.of_questions())

    def _make_groups(self, tasks: Sequence[Task], indexed_as: Collection[Format]) -> Iterator[Event]:
        loaded = tasks[0].loaded
        events = self._make(tasks, {*indexed_as, *loaded.spec.output.formats})
        return self._with_index(loaded, events, lambda indexer: indexer.of_groups(tasks))

    def _with_index(
        self, loaded: LoadedSpec, events: Iterator[Event], write: Callable[["Indexer"], Iterator[Event]]
    ) -> Iterator[Event]:
        outcomes: list[Written | Failed] = []
        yield from _collecting_outcomes(events, outcomes)
        try:
            with errors_in(loaded.spec.language):
                yield from write(self._indexer(loaded, outcomes))
        except Exception as error:
            yield loaded.failed(error)

    def _indexer(self, loaded: LoadedSpec, outcomes: Sequence[Written | Failed]) -> "Indexer":
        from reportgen.run.batch.indexing import Indexer

        return Indexer(loaded, outcomes, self.date, self.processes)

    def _make(self, tasks: Sequence[Task], indexed_as: Collection[Format]) -> Iterator[Event]:
        """Make these reports. Events come in the tasks' order, so that every run's log reads the same."""
        queue: deque[tuple[Task, Callable[[], Product]]] = deque()
        for task in tasks:
            try:
                job = self._job(task, indexed_as)
                is_sent = self._is_worth_sending(job, len(tasks))
                result = (
                    self.workers.send(partial(pipeline.produce, job))
                    if is_sent
                    else partial(pipeline.produce, job, self.on_stage, self.processes)
                )
            except Exception as error:
                yield task.failed(error)
                continue
            yield from damage_notices(job.history, task.history, task.loaded.spec.language)
            queue.append((task, result))
            del job, result  # or a large table would live on while the next is read
            while len(queue) > (_QUEUED_PER_WORKER * self.workers.count if is_sent else 0):
                yield self._finish(*queue.popleft())
        while queue:
            yield self._finish(*queue.popleft())

    def _job(self, task: Task, indexed_as: Collection[Format]) -> Job:
        loaded = task.loaded
        self.on_stage("read")
        return Job(
            name=".".join(filter(None, [loaded.name, loaded.question])),
            table=task.load(),
            words=loaded.words,
            look=loaded.look,
            formats=loaded.spec.output.formats,
            history=read_history(task.history),
            date=self.date,
            wants_job_summary=self.wants_job_summary and task.group is None,  # for groups, the index is it
            index_link=f"../{INDEX_PAGE}" if indexed_as else None,
            wants_first_page=self.sends or "pdf" in indexed_as or "docx" in indexed_as,
        )

    def _is_worth_sending(self, job: Job, tasks: int) -> bool:
        tables = filter(None, [job.table, job.table.new_rows])
        cells = sum(len(table.dataset) * len(table.dataset.columns) for table in tables)
        return self.workers.is_remote or (min(self.workers.count, tasks) > 1 and cells <= _MOST_CELLS_SENT)

    def _finish(self, task: Task, result: Callable[[], Product]) -> Written | Failed:
        try:
            product = result()
            history = task.history.path if task.history and self.adds_to_history else None
            delivery = pipeline.deliver(product, OutputFolder(task.folder, task.loaded.inputs), history)
        except Exception as error:
            return task.failed(error)
        return Written(
            task.loaded.name,
            task.group,
            task.folder,
            delivery,
            product.synopsis,
            product.job_summary,
            task.loaded.spec.language,
            task.loaded.question,
            product.title,
            product.first_page,
            product.fingerprint,
            scored if task.groups and isinstance(scored := product.files.get(PREDICTIONS), Export) else None,
        )


def _collecting_outcomes(events: Iterator[Event], outcomes: list[Written | Failed]) -> Iterator[Event]:
    """Pass the events on, and keep the outcomes among them for an index."""
    for event in events:
        if isinstance(event, Written | Failed):
            outcomes.append(event)
        yield event
