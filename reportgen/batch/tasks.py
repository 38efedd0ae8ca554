"""From orders to the reports to make. A spec with `each` has its data read once, for all its groups."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from reportgen.batch.orders import Order
from reportgen.batch.outcomes import Failed, Notice, Started
from reportgen.data.load import load, load_groups
from reportgen.data.table import Table
from reportgen.deliver.history import HistoryFolder, history_folder
from reportgen.deliver.names import folder_names
from reportgen.errors import ModelError


@dataclass(frozen=True, eq=False)
class Task:
    """One report to make. Its table is loaded only when its turn comes."""

    order: Order
    group: str | None
    folder: Path
    load: Callable[[], Table]

    @property
    def history(self) -> HistoryFolder | None:
        return history_folder(self.order.spec, self.order.origin, self.group)

    def failed(self, error: Exception) -> Failed:
        # Other messages, and the spec's place in front of this one, may hold a path or a cell.
        cause = str(error) if isinstance(error, ModelError) else None
        try:
            with self.order.origin.locating_errors():
                raise error
        except Exception as located:
            # The error is kept for the index, and its frames must not keep the table.
            traceback.clear_frames(error.__traceback__)
            wants_junit = self.group is None and self.order.wants_junit  # the index covers a group
            return Failed(self.order.name, self.group, self.folder, located, cause, wants_junit)


def task_lists(orders: Sequence[Order | Failed]) -> Iterator[list[Task] | Failed | Notice | Started]:
    """The single reports together, and then the groups of each spec."""
    yield from (order for order in orders if isinstance(order, Failed))
    valid = [order for order in orders if isinstance(order, Order)]
    if singles := [order for order in valid if order.spec.each is None]:
        yield Started(len(singles))
        yield [Task(o, None, o.folder, partial(load, o.spec, o.origin.folder, o.data)) for o in singles]
    for order in valid:
        if order.spec.each is not None:
            yield from _group_tasks(order)


def _group_tasks(order: Order) -> Iterator[list[Task] | Failed | Notice | Started]:
    try:
        with order.origin.locating_errors():
            groups = load_groups(order.spec, order.origin.folder, order.data)
    except Exception as error:
        yield Failed(order.name, None, order.folder, error, wants_junit=order.wants_junit)
        return
    if groups.ungrouped:
        yield Notice(
            f"{order.name}: rows in no report, as '{order.spec.each}' is empty: {groups.ungrouped:,}."
        )
    folders = folder_names(groups.names)
    yield Started(len(folders))
    yield [
        Task(order, name, order.folder / folders[name], partial(groups.table, name)) for name in groups.names
    ]
