"""Which columns are settled beforehand, so that nothing else in a table can influence them."""

import re

from reportgen.spec.schema import Spec

_TRAITS = re.compile(
    r"(is[_ ]?)?(sex|gender|female|male|woman|man|race|ethnicity|ethnic|black|white|nonwhite|hispanic"
    r"|age|species|birth[_ ]?(year|date)|(year|date)[_ ]of[_ ]birth|cohort|latitude|longitude"
    r"|weekday|weekend|day[_ ]?of[_ ]?(the[_ ])?week|sesso|genere|età|eta|specie|etnia)"
    r"([_ .(]+(in[_ ])?(years?|yrs?|months?|days?|anni|mesi|group|band)\)?)?",
    re.IGNORECASE,
)


def is_trait_name(name: str) -> bool:
    return bool(_TRAITS.fullmatch(name))


def is_fixed(spec: Spec, name: str) -> bool:
    declared = spec.variable(name).fixed
    return is_trait_name(name) if declared is None else declared
