"""The files that a run reads, which no output may replace."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from reportgen.errors import InputError
from reportgen.messages import Message
from reportgen.output.fingerprints import read_fingerprint
from reportgen.output.look import Look
from reportgen.spec.load import Origin
from reportgen.spec.schema import Spec


class Inputs(Struct, frozen=True):
    """Files that must not be replaced or moved."""

    roles: Mapping[Path, str]  # what a message calls each file, by its absolute path

    def __or__(self, other: "Inputs") -> "Inputs":
        return Inputs({**self.roles, **other.roles})

    def role_of(self, path: Path) -> str | None:
        """What this file is to the run, such as "the data", under any of its names or links."""
        for source, role in self.roles.items() if os.path.lexists(path) else ():
            with suppress(OSError, ValueError):
                if path.samefile(source):
                    return role
        return None

    def refuse_to_replace(self, targets: Iterable[Path]) -> None:
        for path in targets:
            if role := self.role_of(path):
                raise InputError(
                    Message(
                        "Writing '{path}' would replace {role}. Write the report somewhere else.",
                        path=path,
                        role=role,
                    )
                )


def named_inputs(spec: object, data: object) -> Inputs:
    """The spec and the data that a call names, where they are files."""
    named = ((spec, Message("the spec")), (data, Message("the data")))
    return Inputs(
        {_absolute(Path(), path): role for path, role in named if isinstance(path, str | os.PathLike)}
    )


def spec_inputs(spec: Spec, origin: Origin, look: Look) -> Inputs:
    """The files that a spec names."""
    return Inputs({_absolute(origin.folder, name): role for name, role in _named_files(spec, look) if name})


def _named_files(spec: Spec, look: Look) -> Iterator[tuple[str | None, str]]:
    for file in (spec.source, *spec.source.tables.values()):
        yield file if isinstance(file, str) else file.path, Message("the data")
    scheme, _, database = os.path.expandvars(spec.source.url or "").partition(":///")
    if scheme.lower().startswith("sqlite"):
        yield database, Message("the data")
    if spec.forecast and (future := spec.forecast.future):
        yield future if isinstance(future, str) else future.path, Message("the data")
    if spec.predict_file:
        yield spec.predict_file.path, Message("the data")
    yield spec.output.logo, Message("the logo")
    for name, text in look.templates.items():
        # The templates folder may hold the output folder, and with it an earlier report.
        if not (name.endswith(".html") and read_fingerprint(text.encode(), ".html")):
            yield f"{spec.output.templates}/{name}", Message("a template")


def _absolute(folder: Path, name: str | os.PathLike[str]) -> Path:
    return (folder / os.path.expanduser(name)).absolute()  # noqa: PTH111 - Path's raises for an unknown user
