"""Record every output of the examples and scenarios, to show that a change to the code alters none.

    python -m benchmarks.recording out/before       # before the change
    python -m benchmarks.recording out/after
    diff -r out/before out/after

The HTML holds each chart as SVG, so what the pictures plot is compared too.
"""

import argparse
import json
import os
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import reportgen
from tests.report import scenarios

EXAMPLES = Path(__file__).parents[1] / "examples"
DIGITS = 9  # the order of a sum may change the last few
CHOSEN: dict[str, dict[str, Any]] = {"weekly": {"group": "South"}, "questions": {"question": 2}}
WITH_WORD_FILE = ("tv", "house_prices", "outliers")  # it is slow to draw, and shares the others' content

Builder = Callable[[], reportgen.Report]


def builders() -> Iterator[tuple[str, Builder]]:
    for spec in sorted(EXAMPLES.glob("*/spec.yaml")):
        yield spec.parent.name, partial(reportgen.build, spec, **CHOSEN.get(spec.parent.name, {}))
    for name in scenarios.SCENARIOS:
        for language in ("en", "it"):
            yield f"scenario.{name}.{language}", partial(scenarios.build, name, language)


def record(name: str, report: reportgen.Report, folder: Path) -> None:
    figures = json.loads(
        json.dumps(report.to_dict()), parse_float=lambda text: float(f"{float(text):.{DIGITS}g}")
    )
    (folder / f"{name}.json").write_text(json.dumps(figures, indent=1, ensure_ascii=False), encoding="utf-8")
    report.save(folder / f"{name}.md")
    with tempfile.TemporaryDirectory() as scratch:
        page = report.save(Path(scratch) / "report.html").read_text(encoding="utf-8")
        page = re.sub(r">\s*<", ">\n<", re.sub(r"data:font/[^)\"']+", "", page))
        (folder / f"{name}.html").write_text(page, encoding="utf-8")
        if name in WITH_WORD_FILE:
            with zipfile.ZipFile(report.save(Path(scratch) / "report.docx")) as word:
                (folder / f"{name}.xml").write_bytes(word.read("word/document.xml").replace(b"><", b">\n<"))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["SOURCE_DATE_EPOCH"] = "1700000000"
    for name, build in builders():
        record(name, build(), folder)


if __name__ == "__main__":
    main()
