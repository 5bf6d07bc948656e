"""Scripts for models that know nothing of the prompts, or that misbehave in every reply."""

import json
import random
import re
from itertools import count

from sounding.nodes.spec import PERSPECTIVES
from tests.scripted import action, judgement, line, outline, paragraph, plan, task


def naive(seed=0, *, first=True, flag=None, filler="lorem ipsum dolor"):
    """Fills any schema without reading. The reply depends only on the request and the seed."""

    def script(call):
        undated = re.sub(r"\d{4}-\d\d-\d\d", "", json.dumps(call.body))  # the same on any day
        chance = random.Random(f"{seed}{undated}")

        def value(schema):
            if "enum" in schema:
                return schema["enum"][0] if first else chance.choice(schema["enum"])
            match schema["type"]:
                case "object":
                    return {name: value(each) for name, each in schema["properties"].items()}
                case "array":
                    return [value(schema["items"]) for _ in range(chance.randint(1, 3))]
                case "boolean":
                    return chance.random() < 0.5 if flag is None else flag
                case "string":
                    return filler
            return 1

        return value(call.schema)

    return script


def directive(section, *blocks, kind="tighten", target=None, queries=()):
    fields = {"section": section, "blocks": list(blocks), "target": target or section}
    return {"kind": kind, **fields, "instruction": "Improve it.", "queries": list(queries)}


def orders(*directives):
    return {"assessment": "", "directives": list(directives)}


def rejecting(*words):
    """A Verifier that fails the claims that hold any of these words."""

    def script(call):
        failed = [name for name, text in call.claims.items() if any(w in text for w in words)]
        verdicts = dict.fromkeys(call.claims, judgement())
        return {"claims": verdicts | dict.fromkeys(failed, judgement("unsupported"))}

    return script


def tighten_first(call):
    attributes, _ = call.elements("block")[0]
    return orders(directive(attributes["section"].split()[0], attributes["id"]))


def every_role(model):
    """Script a run at standard depth that calls on every job, each reply a function of its call."""

    def planner(call):
        if call.elements("outline") and len(call.elements("task")) > 4:
            return plan(stop=True)
        if call.elements("outline"):
            return plan(task("Find the tolls", "tolls repay loan"))
        if len(call.elements("task")) > 1:
            return plan(stop=True)
        weigh = task("Weigh the towers", tool="reason", after=["N1"])
        deck = task("Find the deck", "steel deck", after=["N1"])
        return plan(task("Find the towers", "concrete towers caisson"), weigh, deck)

    def prepare(call):
        goals = ["Growth in traffic"] * call.assignment[1].startswith("Traffic")
        search = action("search", call.sources[0], f"Halvik {call.assignment[1]}")
        return {**call.default(), "calculations": goals, "actions": [search]}

    def write(call):
        reply = call.default()
        if call.assignment[1].startswith("Traffic"):
            cited = next((name for name, text in call.passages.items() if "Lorries" in text), "P1")
            lines = line("Lorries are 14% of traffic.", cited), line("It has 77 lanes.", cited)
            reply["blocks"] = [paragraph(*lines)]
        return reply

    def calculate(call):
        name = next((name for name, text in call.passages.items() if "8,000" in text), "P1")
        inputs = [{"name": "before", "value": 8000, "cites": name}]
        sql = 'SELECT $before * 7 AS "Vehicles a week"'
        return {"calculations": [{"title": "Weekly traffic", "inputs": inputs, "sql": sql}]}

    titles = outline("Building", "Cost", "Traffic")
    model.script |= {
        "planner": planner,
        "spec_writer": lambda call: titles if PERSPECTIVES[0] in call.user else outline("Cost"),
        "spec_judge": lambda call: titles,
        "spec_critic": lambda call: {"findings": ["Say more of the tolls."]},
        "spec_reviser": lambda call: {**call.default(), "outline": titles},
        "rubric_refresh": lambda call: {"gaps": ["The tolls."], "conflicts": []},
        "researcher_plan": prepare,
        "calculator": calculate,
        "researcher": write,
        "global_editor": tighten_first,
    }


JOBS = (
    *("router", "planner", "gate", "search_plan", "search_select", "reason"),
    *("spec_writer", "spec_judge", "spec_critic", "spec_reviser", "rubrics", "rubric_refresh"),
    *("researcher_plan", "calculator", "researcher", "verifier", "repair"),
    *("global_editor", "local_editor", "writer", "limits"),
)


def insatiable(model):
    """Never stops, never finds a task covered, always criticises and always edits."""
    numbers = count()

    def query():
        return f"Halvik bridge {next(numbers)}"

    def queries():
        return [{"source": "docs", "text": query()} for _ in range(12)]

    model.script |= {
        "rubric_refresh": lambda call: {"gaps": ["More."], "conflicts": []},
        "planner": lambda call: plan(*(task("Find more", query()) for _ in range(12))),
        "search_select": lambda call: {
            **call.default(),
            "covered": False,
            "next_queries": queries(),
        },
        "spec_critic": lambda call: {"findings": ["More."]},
        "researcher_plan": lambda call: {
            **call.default(),
            "actions": [action("search", "docs", query()) for _ in range(12)],
        },
        "global_editor": tighten_first,
    }
