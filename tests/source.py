"""The package's own syntax, parsed once for all the tests that hold it to a rule."""

import ast
from functools import cache
from pathlib import Path

import reportgen

PACKAGE = Path(reportgen.__file__).parent


@cache
def _every_node():
    return [(path, list(ast.walk(ast.parse(path.read_text("utf-8"))))) for path in PACKAGE.rglob("*.py")]


@cache
def nodes(*kinds):
    """Those of these classes, each after the path of its module."""
    return [(path, node) for path, own in _every_node() for node in own if isinstance(node, kinds)]
