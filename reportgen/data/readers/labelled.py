"""SPSS, Stata and SAS files, which carry labels for their variables and values."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from reportgen.data.provenance import Reading
from reportgen.data.readers.source import Source, SourceRequest, in_blocks
from reportgen.data.readers.stats_dates import as_shown, calendar_labels
from reportgen.data.readers.typed_cells import as_categories, as_text
from reportgen.errors import DataError, needs_extra
from reportgen.messages import Message

_XPORT_RECORD_BYTES = 80
_MISSING_CODE = re.compile(r"-[0-9]+|8+|9+[0-9]?|77+")
_FORMATS = {
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS", "read_por"),
    ".dta": ("Stata", "read_dta"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
}


def read(path: Path, request: SourceRequest) -> Source:
    if path.suffix.lower() not in _FORMATS:
        raise DataError(
            Message("{path}: Only text files are read gzipped. Unpack this one first.", path=path)
        )
    program, function = _FORMATS[path.suffix.lower()]
    # This format stores no row count, so only its fixed-length records show that a file is whole.
    if function == "read_xport" and path.stat().st_size % _XPORT_RECORD_BYTES:
        raise DataError(Message("{path}: The file is cut short. Fetch it again.", path=path))
    with needs_extra("stats-files", Message("Reading {program} files", program=program)):
        import pyreadstat
    options = {"encoding": request.options.encoding} if request.options.encoding else {}
    catalogue = path.with_suffix(".sas7bcat")
    try:
        # The codes that a file declares as missing arrive as nulls.
        frame, about = getattr(pyreadstat, function)(
            path, output_format="polars", disable_datetime_conversion=True, **options
        )
        labels = about.variable_value_labels
        if program == "SAS" and catalogue.is_file():
            formats = pyreadstat.read_sas7bcat(catalogue, output_format="polars", **options)[1].value_labels
            labels = {name: formats.get(form, {}) for name, form in about.variable_to_label.items()}
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
        TypeError,
    ) as error:
        raise DataError(
            Message(
                "{path}: This cannot be read as a {program} file ({cause}). Save it again or, if its text "
                "is at fault, name its encoding under 'data', such as `encoding: latin1`.",
                path=path,
                program=program,
                cause=error,
            )
        ) from None
    displays = about.original_variable_types
    frame = frame.cast(
        {name: pl.Float32 for name, kind in about.readstat_variable_types.items() if kind == "float"}
    )
    frame = pl.DataFrame([as_shown(program, cells, displays.get(cells.name)) for cells in frame])
    labels = {
        name: labels.get(name) or calendar_labels(program, displays.get(name)) for name in frame.columns
    }
    ordered = {name: _in_order(codes) for name, codes in labels.items() if codes}
    nominal = _nominal(frame, about.variable_measure, ordered)
    categories = {
        name: _with_the_rest(frame[name], codes) if name in nominal else codes
        for name, codes in ordered.items()
        if name in nominal or _labels_all(frame[name], codes)
    }
    columns = [as_categories(c) if c.name in nominal and c.name not in categories else c for c in frame]
    return Source(
        path.name,
        Reading(program, path.name),
        frame.columns,
        in_blocks(columns),
        labels={name: label for name, label in about.column_names_to_labels.items() if label},
        value_labels=categories,
        doubtful_codes={name: _doubtful_codes(frame[name], codes) for name, codes in ordered.items()},
    )


def _nominal(
    frame: pl.DataFrame, measures: Mapping[str, str], labels: Mapping[str, dict[str, str]]
) -> set[str]:
    """The columns of codes that SPSS calls nominal. It is also the level of any that nobody has set."""
    numbers = [cells.drop_nulls() for cells in frame if cells.dtype.is_numeric()]
    declared = [cells for cells in numbers if measures.get(cells.name) == "nominal"]
    codes = [c for c in declared if (c == c.floor()).all() and 2 * c.n_unique() <= len(c)]
    is_never_set = len(declared) == len(numbers) > len(codes)

    def has_named_codes(name: str) -> bool:
        return any(not _MISSING_CODE.fullmatch(code) for code in labels.get(name, ()))

    return {cells.name for cells in codes if not is_never_set or has_named_codes(cells.name)}


def _with_the_rest(cells: pl.Series, labels: dict[str, str]) -> dict[str, str]:
    """A code with no label is its own, and keeps its place among the others."""
    codes = as_text(cells.unique().drop_nulls().sort())
    return {code: labels.get(code, code) for code in codes}


def _doubtful_codes(cells: pl.Series, labels: dict[str, str]) -> dict[float, str]:
    """Labelled values such as 999 or −9 that lie apart from all the unlabelled ones."""
    if not cells.dtype.is_numeric():
        return {}
    measured = cells.filter(~as_text(cells).is_in(list(labels))).drop_nulls().to_numpy()
    codes = {float(code): label for code, label in labels.items() if _MISSING_CODE.fullmatch(code)}
    return {
        code: label
        for code, label in codes.items()
        if len(measured) and not measured.min() - 1 <= code <= measured.max() + 1 and (cells == code).any()
    }


def _in_order(labels: dict[float | str, str]) -> dict[str, str]:
    """Without the filler between the ends of a scale. Codes that share a label stay apart."""
    counts = Counter(label.strip() for label in labels.values())
    named = {}
    for code in sorted(labels, key=lambda code: (isinstance(code, str), code)):
        text, label = code if isinstance(code, str) else str(code).removesuffix(".0"), labels[code].strip()
        is_mark = not any(map(str.isalnum, label)) and (counts[label] > 1 or not label.strip(".…_"))
        if not is_mark and label.strip("()[]. ") != text:
            named[text] = label if counts[label] == 1 else f"{label} ({text})"
    return named


def _labels_all(cells: pl.Series, labels: dict[str, str]) -> bool:
    """A scale with labels at its ends only is still a number."""
    return cells.dtype == pl.String or as_text(cells.unique()).drop_nulls().is_in(list(labels)).all()
