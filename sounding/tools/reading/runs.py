"""Character formatting that changes what a run of text means."""

_LETTERS = dict(
    zip(
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
        "αβχδεφγηιϕκλµνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ",
        strict=True,
    )
)
_SIGNS = dict(zip("-@£¥¬®³´¸¹º»Öå·¢²¶", "−≅≤∞←→≥×÷≠≡≈√∑•′″∂", strict=True))
_FONTS = {
    "symbol": {**{chr(code): chr(code) for code in range(32, 178)}, **_LETTERS, **_SIGNS},
    "wingdings": dict(zip("ûüýþ¨oqx", "✗✓☒☑☐☐☐☒", strict=True)),
    "wingdings 2": dict(zip("OPQRST£", "✗✓☒☑☒☒☐", strict=True)),
}
_TABLES = {
    font: {ord(code) + offset: sign for code, sign in signs.items() for offset in (0, 0xF000)}
    for font, signs in _FONTS.items()
}


def decode_symbols(text: str, font: str) -> str:
    """In a symbol font, letters stand for other signs: "m" is the µ of µg."""
    return text.translate(_TABLES.get(font.strip("'\" ").lower(), {}))


def mark_raised(text: str) -> str:
    """A raised figure gets a caret, or it would join the number before it."""
    return f"^{text}" if text.lstrip("-−–+")[:1].isdigit() or text in ("-", "−", "–") else text
