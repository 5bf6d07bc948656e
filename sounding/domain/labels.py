"""A report's fixed wording. Translations are the files in `wording/`."""

import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files

ENGLISH: dict[str, str] = {
    "summary": "Summary",
    "conclusion": "Conclusion",
    "comparison": "Comparison",
    "findings": "Findings",
    "conflicts": "Where sources disagree",
    "conflict_newer": "The later-dated source is preferred because it is newer.",
    "conflict_open": "The evidence does not settle which is right.",
    "why_unanswered": "The sources found do not answer this.",
    "why_unmatched": "No passage matched this well enough to be quoted for it.",
    "why_nothing": "Nothing relevant was found for: {queries}",
    "why_unreadable": "It could not be read in full: {cause}",
    "why_refused": "The source policy kept it out: {cause}",
    "why_failed": "This work failed: {cause}",
    "scaled_down": "The research and the report were made smaller to fit the budget.",
    "why_budget": "A limit cut this work short: {cause}",
    "why_unverified": "What was written could not be verified and was withheld.",
    "why_off": "It was switched off, so no model has judged the claims.",
    "changes": "What changed",
    "change_added": "Added: {title}",
    "change_changed": "Rewritten: {title}",
    "change_removed": "Removed: {title}",
    "change_kept": "Unchanged: {title}",
    "change_moved": "Moved: {title}",
    "change_merged": "Merged into another section: {title}",
    "headings": "Title and headings",
    "change_source": "A source file has changed: {title}",
    "change_undone": "Not done: {title}",
    "why_undone": "A change to “{title}” could not be made or verified.",
    "why_only_cut": "Sentences were only left out. Any rewording needs a stronger model.",
    "answer": "Answer",
    "stage_brief": "Reading the question",
    "stage_planning": "Research planning",
    "stage_outline": "The outline",
    "stage_rubrics": "Quality criteria",
    "stage_editing": "Editing",
    "stage_summary": "The summary",
    "stage_verification": "Verification",
    "assumed": "{question} Assumed: {assumption}",
    "sources": "Sources",
    "about": "About this report",
    "gaps": "Limits of this report",
    "tried": "What was tried",
    "more": "{count} more are listed in report.html.",
    "digest": "This is a cited digest of quotations. A stronger model writes analysis.",
    "partial": "This report is incomplete: work was cut short, as the limits at its end explain.",
    "no_evidence": "No relevant evidence was found, so this report makes no claims.",
    "account": (
        "Claims: {supported} supported, {quoted} quoted, {analysis} analysis, {removed} removed."
    ),
    "judge": "Support was judged by {model}, a model that can err.",
    "supported": "supported",
    "quoted": "quoted",
    "analysis": "analysis",
    "published": "published {date}",
    "retrieved": "retrieved {date}",
    "calculation": "Calculation",
    "rows_read": "{table}: {count} rows read",
    "left_out": "left out: {what}",
    "inputs": "inputs from {sources}",
    "line": "line {number}",
    "page": "p. {number}",
    "slide": "slide {number}",
    "row": "row {number}",
    "length": "Length",
    "why_length": "The report has about {words} words, and {asked} were asked for.",
    "illustration": "For illustration:",
    "user": "Author’s note:",
    "example": "Listings are examples written for this report, unless they give a source.",
    "source": "Source:",
    "status": "status: {status}",
    "earlier": "Earlier report: {title}",
    "before": "Before:",
    "now": "Now:",
    "further_sources": "Further sources",
    "cited_by": "Sentences that cite it: {count}",
    "rests_on": "Rests on",
    "copy_link": "Copy a link to this claim",
    "data": "Data",
    "download_csv": "Download CSV",
    "appendix": "Appendix: calculations",
    "time": "Time taken",
    "unknown": "unknown",
    "context": "Show the text around it",
    "other_searches": "Other searches",
    "contents": "Contents",
    "report": "Report",
    "research": "How the research went",
    "passages": "Passages",
    "open": "Open in the source",
    "close": "Close",
    "previous": "Previous claim",
    "next": "Next claim",
    "hint": "Select a sentence to see the passage behind it.",
    "tasks": "Tasks",
    "after": "after {tasks}",
    "state_done": "done",
    "state_failed": "failed",
    "state_dropped": "dropped",
    "state_open": "not run",
    "calls": "Model calls",
    "input_tokens": "Input tokens",
    "output_tokens": "Output tokens",
    "searches": "Searches",
    "cost": "Cost",
}

_PLACEHOLDER = re.compile(r"\{\s*(\w+)\s*\}")
_TRADITIONAL = {"hant", "tw", "hk", "mo"}


def is_language_tag(text: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*", text))


def base_language(language: str) -> str:
    """A language tag without its region: "de" for "de-AT", "zh-Hant" for "zh_TW"."""
    base, *rest = language.strip().lower().replace("_", "-").split("-")
    if base == "zh" and "hans" not in rest and _TRADITIONAL.intersection(rest):
        return "zh-Hant"
    return base


def labels(language: str) -> dict[str, str] | None:
    """The wording for a BCP 47 tag, or None if none is built in."""
    base = base_language(language)
    if base == "en":
        return dict(ENGLISH)
    for file in files("sounding.domain").joinpath("wording").iterdir():
        if file.name == f"{base}.toml":
            return tomllib.loads(file.read_text(encoding="utf-8"))
    return None


def built_in() -> list[dict[str, str]]:
    """The wording of every language that is built in."""
    folder = files("sounding.domain").joinpath("wording")
    return [ENGLISH, *(tomllib.loads(f.read_text(encoding="utf-8")) for f in folder.iterdir())]


def fill(wording: Mapping[str, str], key: str, **values: object) -> str:
    """One label with its values. English stands in for a missing or damaged translation."""
    english = ENGLISH[key]
    template = wording.get(key, "")
    if not _is_sound(template, english):
        template = english
    return _PLACEHOLDER.sub(lambda name: str(values[name[1]]), template)


def _is_sound(template: str, english: str) -> bool:
    words = _PLACEHOLDER.sub("", template)
    same = set(_PLACEHOLDER.findall(template)) == set(_PLACEHOLDER.findall(english))
    return same and bool(template.strip()) and not {"{", "}"}.intersection(words)
