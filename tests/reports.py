"""Sample reports about an invented town, and a strategy for random ones."""

from typing import get_args

from hypothesis import strategies as st

from sounding.domain.documents import Document, Segment
from sounding.domain.evidence import Evidence, Source
from sounding.domain.labels import labels
from sounding.domain.report import (
    Block,
    BlockKind,
    Change,
    Context,
    Edit,
    Gap,
    Parent,
    Report,
    Section,
    Sentence,
    Style,
    TaskTrace,
    Usage,
)

HOSTILE = (
    "</title></template></script><script>window.pwned=1</script><img src=x onerror=window.pwned=1>"
    ' [a](javascript:alert(1)) ![b](https://evil.example/b.png) www.evil.example "><b>*c* `d` [7]'
    r" #panic() $x$ \input{e} &amp; a|b {{ 1 }}"
)


class Builder:
    """Collects the evidence and numbers the sentences of one report."""

    def __init__(self):
        self.sources, self.evidence, self.context, self.count = {}, {}, {}, 0

    def cite(self, uri, title, text, locator="", inputs=(), **facts):
        """`text` is a document whose cited passage stands between two ^ signs."""
        before, quote, after = text.split("^")
        text = before + quote + after
        segments = (Segment(start=0, end=len(text), locator=locator),)
        document = Document(uri=uri, title=title, text=text, segments=segments, **facts)
        source = Source.of(document)
        evidence = Evidence.of(source, document, len(before), len(before) + len(quote))
        self.sources[source.id] = source
        self.evidence[evidence.id] = evidence.model_copy(update={"inputs": inputs})
        self.context[evidence.id] = Context(before=before, after=after)
        return evidence.id

    def say(self, text, *evidence, kind="fact", bold="", code="", **fields):
        """`bold` and `code` are words of the text to style."""
        self.count += 1
        kind = kind if evidence or kind in ("illustration", "user") else "link"
        styles = tuple(
            Style(start=text.index(words), end=text.index(words) + len(words), kind=style)
            for style, words in (("bold", bold), ("code", code))
            if words
        )
        fields = {"styles": styles, "evidence": evidence} | fields
        return Sentence(id=f"C{self.count}", text=text, kind=kind, **fields)

    def quote(self, evidence):
        return self.say(self.evidence[evidence].quote, evidence, kind="quote")

    def block(self, *rows, **fields):
        self.count += 1
        return Block(id=f"B{self.count}", rows=rows, **fields)

    def report(self, language="en", **fields):
        return Report(
            **{"run_id": "sample", "status": "complete", "date": "2026-03-01"} | fields,
            language=language,
            labels=labels(language) or {},
            evidence=tuple(self.evidence.values()),
            sources=tuple(self.sources.values()),
            context=self.context,
        )


def holding(b, *blocks, language="en", **fields):
    """A report of one section."""
    sections = (Section(id="S1", title="A", blocks=blocks),)
    return b.report(language, **{"question": "Q", "title": "T", "sections": sections} | fields)


def _ferry_evidence(b):
    annual = b.cite(
        "/library/annual report.pdf",
        "Port of Alder annual report",
        "The second battery ferry entered service in March.\n\nTraffic recovered through the year. "
        "^The line carried 1.2 million passengers in 2025, up from 960,000 in 2024.^ "
        "Most of the growth came at weekends.\n\nFares were unchanged.",
        "p. 4",
        published="2026-01-20",
        authors=("Alder Port Authority",),
    )
    study = b.cite(
        "https://journal.example/ferries?id=7",
        "Running costs of battery ferries",
        "We followed three routes for two years. ^Energy cost per crossing fell by 41% on the "
        "Alder route and by 28% on the Birch route, but rose by 6% on the Cedar route.^ "
        "Cedar charges at peak tariffs.",
        published="2025-09",
        retrieved="2026-03-01",
        authors=("Ines Okafor", "Müller, Jan", "Li Wei", "Sam Reyes"),
        doi="10.5555/ferry_2025.7",
    )
    notes = b.cite(
        "/library/notes.md",
        "Engineering notes",
        "Winter trials ended in February. ^Charging takes twelve minutes at either quay.^ "
        "Ice on the connector caused two delays.",
        "line 12",
    )
    sheet = b.cite(
        "/library/traffic.xlsx", "traffic", "^Year: 2024; Passengers: 960000^", "Totals, row 7"
    )
    growth = b.cite(
        "calculation:growth",
        "Growth in passengers",
        "^before = 960000\nafter = 1200000\n(after - before) / before * 100\n= 25.0^",
        inputs=(annual, sheet),
    )
    return annual, study, notes, growth


def english():
    b = Builder()
    annual, study, notes, growth = _ferry_evidence(b)
    summary = b.block(
        [
            b.say("Battery ferries cut energy cost per crossing on two of three routes.", study),
            b.say("Demand held up too."),
            b.say("The Alder line carried 1.2 million passengers in 2025.", annual),
            b.say("That is 25% more than a year earlier.", growth),
            b.say(
                "The tariff seems to matter more than the vessel.", study, notes, kind="analysis"
            ),
        ]
    )
    changes = {"Alder": -41, "Birch": -28, "Cedar": 6}
    chart = b.block(
        *([b.say(route), b.say(f"{change:+}%", study)] for route, change in changes.items()),
        kind="chart",
        caption="Change in energy cost per crossing",
        header=("Route", "Change"),
        values=tuple(changes.values()),
    )
    table = b.block(
        [b.say("Alder"), b.say("1.2 million", annual), b.say("Twelve minutes", notes)],
        [b.say("Cedar"), b.say(""), b.say("At peak tariffs", study)],
        kind="table",
        caption="The routes compared",
        header=("Route", "Passengers", "Charging"),
    )
    return b.report(
        question="Have the battery ferries paid off?",
        title="Battery ferries pay off where charging is cheap",
        sections=(
            Section(id="summary", title="Summary", blocks=(summary,)),
            Section(id="S1", title="Costs and operation"),
            Section(id="S1.1", title="Energy", blocks=(chart,)),
            Section(
                id="S1.2",
                title="Daily service",
                blocks=(b.block([b.quote(notes)], [b.quote(annual)], kind="list"), table),
            ),
        ),
        assumptions=("Which period? Assumed: 2024 and 2025.",),
        gaps=(Gap(what="What do batteries cost to replace?", why="No source says."),),
        removed=1,
        judge="judge-model",
        tasks=(
            TaskTrace(id="T1", goal="Map the routes", state="done", queries=("ferry routes",)),
            TaskTrace(
                id="T2",
                goal="Find energy costs before and after the change",
                state="done",
                after=("T1",),
                queries=("battery ferry energy cost", "ferry charging tariff"),
                evidence=4,
            ),
            TaskTrace(id="T3", goal="Find battery prices", state="failed", after=("T1",)),
            TaskTrace(id="T4", goal="Work out payback", state="pruned", after=("T2", "T3")),
        ),
        usage=Usage(calls=31, input_tokens=84210, output_tokens=6120, searches=9, cost=0.27),
    )


def _guide_charts(b, sheet):
    def chart(plot, header, rows):
        return b.block(
            *([b.say(label), *(b.say(f"{v:,}", sheet) for v in values)] for label, *values in rows),
            kind="chart",
            plot=plot,
            caption=f"Passengers as a {plot.replace('_', ' ')} chart",
            header=header,
            values=tuple(value for _, *values in rows for value in values),
        )

    months = [
        (f"{2023 + n // 12}-{n % 12 + 1:02}", 70000 + 900 * n, 90000 - n**2) for n in range(36)
    ]
    years = [("2023", 810, 640), ("2024", 960, 610), ("2025", 1200, -90)]
    return (
        chart("line", ("Month", "Alder", "Birch"), months),
        chart("bar", ("Year", "Alder", "Birch"), years),
        chart("stacked_bar", ("Year", "Alder", "Birch"), years),
        chart("scatter", ("Year", "Fare", "Passengers"), years),
    )


def guide():
    """A revised how-to, with every kind of block and sentence."""
    b = Builder()
    annual, study, notes, growth = _ferry_evidence(b)
    manual = b.cite(
        "https://quay.example/manual",
        "Charger manual",
        "Set it up once. ^quay = Charger(limit_kw=900)\nif quay.ready:\n    quay.start()^ Done.",
        site="QuayOS",
        status="superseded",
    )
    filler = " ".join(f"Berth {n} was dredged and resurfaced during the autumn." for n in range(14))
    survey = b.cite(
        "https://port.example/survey",
        "Harbour survey",
        f"Foreword. ^{filler} The night tariff starts at 22:00. Gulls nest on the pier.^ The end.",
    )
    cheap = b.say("Charge at night. The tariff starts at 22:00.", survey, bold="Charge at night.")
    fell = b.say("Energy cost per crossing fell by 41% on the Alder route.", study)
    so = b.say(
        "So timing decides it.", survey, study, kind="analysis", premises=(cheap.id, fell.id)
    )
    long = "Charging takes twelve minutes at either quay, whatever the season or the state of tide."
    blocks = (
        b.block([cheap, fell, so]),
        b.block([b.say("Setting up")], kind="subheading"),
        b.block(
            [b.say("Set limit_kw first.", manual, code="limit_kw")],
            [b.say("Start it.")],
            kind="steps",
        ),
        b.block([b.quote(manual)], kind="code", language="python"),
        b.block([b.say("Schedule it.")], kind="steps"),
        b.block([b.say("0 22 * * * quay start", manual)], kind="code", language="sh"),
        b.block(
            [
                b.say("Suppose a crossing takes 300 kWh.", kind="illustration"),
                b.say("Ten crossings then take 3,000 kWh.", kind="illustration"),
                b.say("The line carried 1.2 million passengers.", annual, growth, notes, study),
                b.say("We will order a third ferry.", kind="user"),
            ]
        ),
        b.block(
            [
                b.say("Alder"),
                b.say("-41%", study),
                b.say(long, notes),
                b.say("1.2 million", annual),
            ],
            [b.say("Birch"), b.say("-28%", study), b.say("=1+1 at night", survey), b.say("")],
            kind="table",
            header=("Route", "Energy cost", "Charging", "Passengers"),
        ),
    )
    edit = Edit(before="Charge by day.", after="Charge at night.")
    return b.report(
        question="How should we charge the ferries?",
        title="Charging the ferries",
        sections=(
            Section(id="S1", title="What to do", blocks=blocks),
            Section(id="S2", title="Traffic", blocks=_guide_charts(b, growth)),
        ),
        parent=Parent(run_id="first", title="Charging by day"),
        changes=(
            Change(title="What to do", kind="changed", edits=(edit,)),
            Change(title="Traffic", kind="kept"),
        ),
        gaps=(Gap(what="No source gives the price of a new battery.", why=""),),
        judge="judge-model",
        tasks=(TaskTrace(id="T1", goal="Tariffs", state="done", queries=("a",), finding="Night."),),
        searches=("a", "quay charger limit"),
        seconds=125,
    )


def chinese():
    b = Builder()
    _, study, notes, growth = _ferry_evidence(b)
    local = b.cite(
        "/library/港务年报.pdf",
        "桤木港年度报告",
        "第二艘电动渡轮于三月投入运营。^该航线全年运送旅客120万人次。^增长主要来自周末。",
        "p. 4",
        published="2026-01-20",
        authors=("桤木港务局",),
    )
    summary = b.block(
        [
            b.say("三条航线中有两条的单程能源成本下降。", study),
            b.say("需求同样稳健。"),
            b.quote(local),
            b.say("这比上一年增长了25%。", growth),
            b.say("电价的影响似乎大于船型。", study, notes, kind="analysis"),
        ]
    )
    chart = b.block(
        [b.say("桤木线"), b.say("41%", study)],
        [b.say("桦木线"), b.say("28%", study)],
        kind="chart",
        caption="单程能源成本降幅",
        header=("航线", "降幅"),
        values=(41, 28),
    )
    return b.report(
        "zh",
        question="电动渡轮划算吗？",
        title="充电便宜的航线上，电动渡轮已见成效",
        sections=(
            Section(id="summary", title="摘要", blocks=(summary,)),
            Section(id="S1", title="能源成本", blocks=(chart,)),
        ),
        gaps=(Gap(what="电池更换成本", why="已找到的来源未能回答这一问题。"),),
        judge="judge-model",
        tasks=(
            TaskTrace(id="T1", goal="梳理航线", state="done", queries=("渡轮 航线",), evidence=3),
            TaskTrace(id="T2", goal="比较改造前后的能源成本", state="done", after=("T1",)),
        ),
    )


def digest():
    b = Builder()
    annual, study, notes, _ = _ferry_evidence(b)
    findings = b.block([b.quote(annual), b.quote(notes), b.quote(study)])
    question = "Have the battery ferries paid off?"
    return b.report(
        question=question,
        title=question,
        sections=(Section(id="S1", title="Findings", blocks=(findings,)),),
        digest=True,
    )


def no_evidence():
    return Builder().report(
        status="no_evidence",
        question="Who built the moon?",
        title="",
        gaps=(Gap(what="The builder", why="Nothing relevant was found for: moon builder"),),
    )


def hostile(text=HOSTILE):
    """`text` in every field that a model, a source or a user can fill."""
    b = Builder()
    facts = {"published": text, "authors": (text,), "doi": text}
    cited = [
        b.cite(uri, text, f"{text}{uri}^{text}^{text}", text, **facts)
        for uri in ("javascript:alert(1)", f"https://site.example/{text}", f"/library/{text}")
    ]
    cited.append(b.cite("calculation:1", text, f"^{text}^", inputs=(cited[0],)))
    blocks = tuple(
        b.block([b.say(text), b.say(text, *cited)], kind=kind, caption=text, header=(text, text))
        for kind in ("paragraph", "list", "table", "steps", "subheading")
    )
    return b.report(
        question=f"{text}?",
        title=text,
        sections=(Section(id="S1", title=text, blocks=blocks),),
        gaps=(Gap(what=text, why=text),),
        assumptions=(text,),
        judge=text,
        tasks=(
            TaskTrace(id="T1", goal=text, state=text, queries=(text,)),
            TaskTrace(id="T2", goal=text, state="done", after=("T1",)),
        ),
    )


MARKUP = [
    *"\\`*_~[]()<>|#!&$+-=:.@/ \n\t\x00\u202e",
    *("[1]", "[2, p. 4]", "1. ", "](", "<b>", "&lt;", "&#35;", "---", "[x]: y", "__a__", "a"),
    *("https://evil.example", "www.evil.example", "me@evil.example", "渡轮", "。", "7"),
]
texts = st.lists(st.sampled_from(MARKUP), max_size=8).map("".join)


@st.composite
def reports(draw, texts=texts):
    """Reports of any shape, with markup in their text and sources that nothing cites."""
    b = Builder()
    cited = []
    for index in range(draw(st.integers(1, 6))):
        place = draw(st.sampled_from(["/a/", "/b/", "https://site.example/", "calculation:"]))
        inputs = draw(st.sets(st.sampled_from(cited))) if cited and place[0] == "c" else ()
        uri = f"{place}{draw(st.integers(0, 2))}"
        locator = draw(st.sampled_from(["", "line 12", "p. 4", "Q[1], row 2"]))
        cited.append(b.cite(uri, draw(texts), f"^text {index}^", locator, tuple(sorted(inputs))))

    def sentence():
        evidence = draw(st.lists(st.sampled_from(cited), max_size=5))
        kind = draw(st.sampled_from(["fact", "quote", "analysis", "illustration", "user"]))
        return b.say(draw(texts) + "x", *evidence, kind=kind)

    def some(make, most):
        return [make() for _ in range(draw(st.integers(0, most)))]

    def block():
        rows = some(lambda: some(sentence, 2), 2)
        return b.block(
            *rows,
            kind=draw(st.sampled_from(get_args(BlockKind))),
            caption=draw(texts),
            header=tuple(some(lambda: draw(texts), 2)),
            values=tuple(draw(st.floats(allow_nan=False, allow_infinity=False)) for _ in rows),
        )

    ids = draw(st.sets(st.sampled_from(["S1", "S1.1", "S1.2", "S2", "conclusion"])))
    return b.report(
        draw(st.sampled_from(["en", "zh", "ja", "fr", "ko"])),
        question=draw(texts),
        title=draw(texts),
        sections=tuple(
            Section(id=id_, title=draw(texts), blocks=tuple(some(block, 2))) for id_ in sorted(ids)
        ),
        gaps=tuple(some(lambda: Gap(what=draw(texts), why=draw(texts)), 2)),
    )
