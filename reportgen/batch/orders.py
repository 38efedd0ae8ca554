"""From what was asked for to one order for each spec: its style, and where its reports go."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from reportgen.batch.outcomes import Failed
from reportgen.batch.request import Request, Source
from reportgen.deliver.names import folder_names
from reportgen.errors import InputError, ReportgenError, SpecError
from reportgen.language.words import Words
from reportgen.pipeline import load_style
from reportgen.render.look import Look
from reportgen.spec.load import Origin, load_spec
from reportgen.spec.schema import Spec


@dataclass(frozen=True, eq=False)
class Order:
    name: str
    spec: Spec
    origin: Origin
    data: Path | None
    folder: Path
    words: Words
    look: Look


def take_orders(request: Request) -> Iterator[Order | Failed]:
    names = _distinct_names(request)
    subfolders = folder_names(list(names))
    owners: dict[Path, str] = {}
    for name, source in names.items():
        out = request.out / subfolders[name] if request.out and len(names) > 1 else request.out
        try:
            order = _order(request, name, source, out)
            _claim_folders(order, owners)
        except ReportgenError as error:
            yield Failed(name, None, out, error)
        else:
            yield order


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
    usual = Path("out", origin.path.stem if origin.path else name)
    with origin.locating_errors():
        try:
            words, look = load_style(spec, origin.folder)
        except SpecError as error:
            if request.language and error.key == ("language",):
                raise InputError(f"--language: {error}") from None
            raise
    return Order(
        name, spec, origin, request.data, out or origin.folder / (output.folder or usual), words, look
    )


def _claim_folders(order: Order, owners: dict[Path, str]) -> None:
    """Two specs in one folder would overwrite each other's report, or be compared with each other."""
    folders: dict[tuple[str, ...], Path] = {("output", "folder"): order.folder}
    if order.spec.history is not None:
        folders["history",] = order.origin.folder / order.spec.history
    with order.origin.locating_errors():
        for key, folder in folders.items():
            owner = owners.setdefault(folder.resolve(), order.name)
            if owner != order.name:
                raise SpecError(f"'{owner}' already uses '{folder}'. Give each spec its own folder.", key)
