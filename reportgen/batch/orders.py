"""From a request to one plan for each spec: its wording, its look, and where its reports go."""

import dataclasses
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path

from msgspec.structs import replace

from reportgen.batch.outcomes import Failed
from reportgen.batch.request import Request, Source
from reportgen.deliver.files import real_path
from reportgen.deliver.inputs import Inputs, named_inputs, spec_inputs
from reportgen.deliver.names import folder_names
from reportgen.deliver.output_folder import OutputFolder
from reportgen.errors import InputError, ReportgenError, SpecError
from reportgen.language.words import Words
from reportgen.pipeline import load_style
from reportgen.render.formats import FILE_NAMES, INDEX_PAGE
from reportgen.render.look import Look
from reportgen.spec.load import Origin, load_output, load_spec
from reportgen.spec.schema import Output, Spec


@dataclass(frozen=True, eq=False)
class Order:
    name: str
    spec: Spec
    origin: Origin
    data: Path | None
    folder: Path
    words: Words
    look: Look
    inputs: Inputs  # of every spec in the request

    @property
    def wants_junit(self) -> bool:
        return "junit" in self.spec.output.formats


def take_orders(request: Request) -> list[Order | Failed]:
    orders: list[Order | Failed] = []
    for name, source, out in _sources(request):
        try:
            orders.append(_order(request, name, source, out))
        except ReportgenError as error:
            orders.append(_failed(request, name, source, out, error))
    inputs = reduce(or_, (order.inputs for order in orders if isinstance(order, Order)), call_inputs(request))
    owners: dict[Path, str] = {}
    return [
        _with_folder_checked(dataclasses.replace(order, inputs=inputs), owners)
        if isinstance(order, Order)
        else order
        for order in orders
    ]


def all_failed(request: Request, error: Exception) -> list[Failed]:
    """For an error that stops every spec of the request."""
    return [_failed(request, name, source, out, error) for name, source, out in _sources(request)]


def call_inputs(request: Request) -> Inputs:
    return reduce(or_, (named_inputs(source, request.data) for source in request.specs))


def _sources(request: Request) -> Iterator[tuple[str, Source, Path | None]]:
    """Each spec's name and source, and the folder that the request gives it."""
    names = _distinct_names(request)
    subfolders = folder_names(list(names))
    for name, source in names.items():
        yield name, source, request.out / subfolders[name] if request.out and len(names) > 1 else request.out


def _distinct_names(request: Request) -> dict[str, Source]:
    """Specs go by their files' names; if those repeat, by their folders' names, or else by their paths."""
    paths = {Path(os.path.abspath(source)): source for source in request.specs if isinstance(source, Path)}  # noqa: PTH100
    if not paths:
        return {request.data.stem if request.data else "report": request.specs[0]}
    common = os.path.commonpath([path.parent for path in paths])
    by_stem, by_folder = ([path.stem for path in paths], [path.parent.name for path in paths])
    by_path = [path.relative_to(common).as_posix() for path in paths]
    names = next(names for names in (by_stem, by_folder, by_path) if len(set(names)) == len(paths))
    return dict(zip(names, paths.values(), strict=True))


def _order(request: Request, name: str, source: Source, out: Path | None) -> Order:
    spec, origin = load_spec(source)
    output = replace(spec.output, formats=tuple(dict.fromkeys(request.formats or spec.output.formats)))
    spec = replace(spec, language=request.language or spec.language, output=output)
    with origin.locating_errors():
        try:
            words, look = load_style(spec, origin.folder)
        except SpecError as error:
            if request.language and error.key == ("language",):
                raise InputError(f"--language: {error}") from None
            raise
    folder = out or _own_folder(name, source, output)
    return Order(name, spec, origin, request.data, folder, words, look, spec_inputs(spec, origin, look))


def _failed(request: Request, name: str, source: Source, out: Path | None, error: Exception) -> Failed:
    output = load_output(source)
    wants_junit = "junit" in (request.formats or output.formats)
    return Failed(name, None, out or _own_folder(name, source, output), error, wants_junit=wants_junit)


def _own_folder(name: str, source: Source, output: Output) -> Path:
    base, stem = (source.parent, source.stem) if isinstance(source, Path) else (Path(), name)
    return base / (output.folder or Path("out", stem))


def _with_folder_checked(order: Order, owners: dict[Path, str]) -> Order | Failed:
    """Two specs in one folder would overwrite each other's report."""
    formats = order.spec.output.formats
    names = [INDEX_PAGE] if order.spec.each else [FILE_NAMES[format] for format in formats]
    try:
        with order.origin.locating_errors():
            owner = owners.setdefault(real_path(order.folder), order.name)
            if owner != order.name:
                message = f"'{owner}' already uses '{order.folder}'. Give each spec its own folder."
                raise SpecError(message, ("output", "folder"))
        OutputFolder(order.folder, order.inputs).check(names)
    except ReportgenError as error:
        return Failed(order.name, None, order.folder, error, wants_junit=order.wants_junit)
    return order
