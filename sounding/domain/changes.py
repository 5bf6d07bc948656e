"""A sentence-level diff of two versions of a section."""

from difflib import SequenceMatcher

from sounding.domain.report import Edit, Section


def diff_sections(before: Section | None, after: Section | None) -> tuple[Edit, ...]:
    """Each run of sentences or table rows that was replaced, added or cut."""
    old, new = _list_lines(before), _list_lines(after)
    return tuple(
        Edit(before=" ".join(old[old_start:old_end]), after=" ".join(new[new_start:new_end]))
        for tag, old_start, old_end, new_start, new_end in SequenceMatcher(
            None, old, new, autojunk=False
        ).get_opcodes()
        if tag != "equal"
    )


def _list_lines(section: Section | None) -> list[str]:
    lines: list[str] = []
    for block in section.blocks if section else ():
        if block.kind in ("table", "chart"):
            lines += (" | ".join(cell.text for cell in row) for row in block.rows)
        else:
            lines += (sentence.text for sentence in block.sentences)
    return lines
