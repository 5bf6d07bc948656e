"""The differences between two versions of a report, down to the sentence."""

from collections.abc import Collection, Mapping, Sequence
from difflib import SequenceMatcher

from sounding.domain.report import Change, Edit, Section


def diff_sections(before: Section | None, after: Section | None) -> tuple[Edit, ...]:
    """Each run of sentences or table rows that was replaced, added or cut."""
    return diff_lines(_list_lines(before), _list_lines(after))


def compare(
    before: Sequence[Section],
    after: Sequence[Section],
    origins: Mapping[str, str],
    merged: Collection[str] = (),
) -> list[Change]:
    """What became of each section. `origins` gives a section's id before, by its id after."""
    left = {section.id: section for section in before if section.blocks}
    order = [origins.get(section.id, "") for section in after]
    runs = SequenceMatcher(None, list(left), order, autojunk=False).get_matching_blocks()
    in_place = {id_ for _, start, size in runs for id_ in order[start : start + size]}
    changes = []
    for section, origin in zip(after, order, strict=True):
        if not (old := left.pop(origin, None)):
            changes.append(Change(title=section.title, kind="added"))
        elif edits := diff_lines([old.title], [section.title]) + diff_sections(old, section):
            changes.append(Change(title=section.title, kind="changed", edits=edits))
        else:
            changes.append(Change(title=old.title, kind="kept" if origin in in_place else "moved"))
    for id_, old in left.items():
        changes.append(Change(title=old.title, kind="merged" if id_ in merged else "removed"))
    return changes


def diff_lines(old: Sequence[str], new: Sequence[str]) -> tuple[Edit, ...]:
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
            lines += filter(None, (block.caption, " | ".join(block.header)))
            lines += (" | ".join(cell.text for cell in row) for row in block.rows)
        else:
            lines += (sentence.text for sentence in block.sentences)
    return lines
