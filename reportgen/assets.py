"""Where the templates, catalogues and typeface are."""

from collections.abc import Mapping
from pathlib import Path

import font_source_sans_pro

_PACKAGE = Path(__file__).parent

# A wheel carries the templates inside the package; a checkout keeps them beside it.
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"

FONT_FAMILY = "Source Sans Pro"
FONT_FILES: Mapping[int, Path] = {
    400: Path(font_source_sans_pro.font_directory, "SourceSansPro-Regular.ttf"),
    600: Path(font_source_sans_pro.font_directory, "SourceSansPro-Semibold.ttf"),
}
