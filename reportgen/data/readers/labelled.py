"""SPSS, Stata and SAS files, which carry labels for their variables and values."""

import re
from pathlib import Path

import polars as pl

from reportgen.data.cells import as_text
from reportgen.data.source import Request, Source, in_blocks
from reportgen.data.table import Reading
from reportgen.errors import DataError, needs_extra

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


def read(path: Path, request: Request) -> Source:
    if path.suffix.lower() not in _FORMATS:
        raise DataError(f"{path}: Only text files are read gzipped. Unpack this one first.")
    program, function = _FORMATS[path.suffix.lower()]
    # This format stores no row count, so only its fixed-length records show that a file is whole.
    if function == "read_xport" and path.stat().st_size % _XPORT_RECORD_BYTES:
        raise DataError(f"{path}: The file is cut short. Fetch it again.")
    with needs_extra("stats-files", f"Reading {program} files"):
        import pyreadstat
    options = {"encoding": request.options.encoding} if request.options.encoding else {}
    catalogue = path.with_suffix(".sas7bcat")
    try:
        # The codes that a file declares as missing arrive as nulls.
        frame, about = getattr(pyreadstat, function)(path, output_format="polars", **options)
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
            f"{path}: This cannot be read as a {program} file ({error}). Save it again or, "
            "if its text is at fault, name its encoding under 'data', such as `encoding: latin1`."
        ) from None
    ordered = {name: _in_order(codes) for name, codes in labels.items() if codes and name in frame}
    return Source(
        path.name,
        Reading(program, path.name),
        frame.columns,
        in_blocks(frame.get_columns()),
        labels={name: label for name, label in about.column_names_to_labels.items() if label},
        value_labels={name: codes for name, codes in ordered.items() if _labels_all(frame[name], codes)},
        doubtful_codes={name: _doubtful_codes(frame[name], codes) for name, codes in ordered.items()},
    )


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
    codes = sorted(labels, key=lambda code: (isinstance(code, str), code))
    return {code if isinstance(code, str) else str(code).removesuffix(".0"): labels[code] for code in codes}


def _labels_all(cells: pl.Series, labels: dict[str, str]) -> bool:
    """A scale with labels at its ends only is still a number."""
    return cells.dtype == pl.String or as_text(cells.unique()).drop_nulls().is_in(list(labels)).all()
