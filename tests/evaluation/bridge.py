"""A scripted dataset about the invented bridge."""

from sounding.domain.text import squeeze

REVIEW = """# Crossing the Orsund in Retrospect

The towers of the Halvik bridge reach 184 metres. Its deck arrived by water in 21 sections.
Heavy lorries account for 14% of crossings. A state loan paid for the bridge.
The bridge's mascot is a puffin. Traffic on the bridge reached 12,000 vehicles a day in 2023.
"""
SOUND = {
    "States that the towers rise 184 metres.": "184 metres",
    "States that the deck came in 21 sections.": "21 sections",
    "States that lorries are 14% of the traffic.": "14%",
}


def asking(*requests):
    return lambda call: {
        "requests": [{"brief": "", "cites": list(call.passages), "request": r} for r in requests]
    }


def scheme(facts, *analyses):
    """A fact cites the passages that hold its answer, if any does."""

    def reply(call):
        cites = list(call.passages)

        def holding(answer):
            return [name for name in cites if answer in squeeze(call.passages[name])] or cites

        return {
            "factual": [
                {
                    "cites": holding(answer),
                    "criterion": text,
                    "answer": answer,
                    "weight": "essential",
                }
                for text, answer in facts.items()
            ],
            "analytical": [
                {"cites": cites, "criterion": text, "weight": "minor"}
                for text in analyses or ["Links debt to use."]
            ],
            "implicit": [{"criterion": "Says where the strait is.", "weight": "minor"}],
            "negative": [{"criterion": "Claims that it is a tunnel.", "weight": "important"}],
        }

    return reply


def label(call, name="Keep", criterion="", answer=""):
    fields = {"label": name, "criterion": criterion, "answer": answer}
    return {"reason": "scripted", "cites": list(call.passages), **fields}


def criterion_of(call):
    return call.elements("claim")[0][1]
