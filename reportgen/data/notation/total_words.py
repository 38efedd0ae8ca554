"""The words that label a total, as patterns that both Python and polars read."""

TOTAL = (
    r"(?:(?:grand|sub|gran|sous)[- ]?)?tota(?:l|ls|le|li|les|al|lt|ux)|tot\.?|sum|somma|suma|somme"
    r"|(?:gesamt|zwischen)?summe|insgesamt|gesamt(?:ergebnis)?|zusammen"
)

STARTS_WITH_TOTAL = rf"(?i)^\W*(?:{TOTAL})(?:\W|$)"
