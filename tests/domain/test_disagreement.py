import pytest

from sounding.domain.disagreement import Statement, disagree
from sounding.tools.terms import content_terms


def statement(text):
    title, _, text = text.rpartition("|")
    return Statement(text, {t for t in content_terms(text) if not t[0].isdigit()}, title)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The bridge cost 4.2 billion crowns.", "The bridge cost 5.1 billion crowns."),
        (
            "The Halvik bridge cost 4.2 billion crowns to build.",
            "According to the audit, the total cost of the Halvik bridge was 5.1 billion crowns.",
        ),
        ("The Halvik bridge is 1,840 metres long.", "The Halvik bridge has a length of 2,010 m."),
        ("The Halvik bridge opened in 2016.", "The Halvik bridge was opened to traffic in 2018."),
        ("The Halvik bridge opened on 3 May 2016.", "The Halvik bridge opened on 9 June 2016."),
        (
            "In 2023 the Halvik bridge carried 12,000 vehicles a day.",
            "Daily traffic on the Halvik bridge averaged 15,500 vehicles in 2023.",
        ),
        ("Lorries make up 14% of bridge traffic.", "Of bridge traffic, 22 percent is lorries."),
        ("Acme's revenue was $12 million in 2022.", "Acme reported 2022 revenue of $15 million."),
        ("The Corran plant employs 340 people.", "The Corran plant has 410 employees."),
        (
            "The Tern battery stores 40 kWh and weighs 210 kg.",
            "Tests show that the Tern battery stores 36 kWh.",
        ),
        ("The town of Alder has a population of 48,000.", "Alder's population is 52,500."),
        ("The Halvik bridge carries 9,000 vehicles.", "The Halvik bridge handles 7,000 vehicles."),
        ("GPT-4 scores 86% on the benchmark.", "GPT-4 scores 92% on the benchmark."),
        ("Halvik has three ferry terminals.", "Halvik has five ferry terminals."),
        ("哈尔维克大桥的造价为42亿克朗。", "审计显示，哈尔维克大桥造价达51亿克朗。"),
    ],
)
def test_two_figures_for_one_thing(one, other):
    assert disagree(statement(one), statement(other))
    assert disagree(statement(other), statement(one))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The bridge cost 1,200,000 crowns.", "The bridge cost 1.2 million crowns."),
        ("The bridge cost 4.23 billion crowns.", "The bridge cost about 4.2 billion crowns."),
        (
            "The bridge carried 8,000 vehicles a day in 2017.",
            "The bridge carried 12,000 vehicles a day in 2023.",
        ),
        ("The Halvik bridge cost 4 billion crowns.", "The Orsund bridge cost 5 billion crowns."),
        (
            "Halvik|Halvik bridge cost 4 billion crowns.",
            "Orsund|Orsund bridge cost 5 billion crowns.",
        ),
        ("The Halvik bridge is 1,840 metres long.", "The Halvik bridge is 24 metres wide."),
        ("The Halvik bridge is 1,840 metres long.", "The Halvik bridge is 1.1 miles long."),
        ("Work on the Halvik bridge began in 2011.", "Work on the Halvik bridge ended in 2016."),
        ("The Halvik bridge was designed in 2009.", "The Halvik bridge was repainted in 2021."),
        ("Python 3.9 gets 5 years of support.", "Python 3.13 gets 7 years of support."),
        ("The support desk answers with GPT-4.", "The support desk answers with GPT-5."),
        ("GPT-4 powers the support desk.", "GPT-5 powers the support desk."),
        ("GPT-4 scores 86% on the benchmark.", "GPT-5 scores 92% on the benchmark."),
        ("On the benchmark, gpt-4 scores 86%.", "On the benchmark, gpt-5 scores 92%."),
        ("On the benchmark, GPT-4o scores 86%.", "On the benchmark, GPT-4.1 scores 92%."),
        ("The H100 card draws 700 watts.", "The A100 card draws 400 watts."),
        ("GPT-4在该基准测试中的得分为86%。", "GPT-5在该基准测试中的得分为92%。"),
        ("Cars make up 70% of bridge traffic.", "Lorries make up 14% of bridge traffic."),
        (
            "The Halvik bridge toll for cars is 40 crowns.",
            "The Halvik bridge toll for buses is 90 crowns.",
        ),
        (
            "The north tower of the bridge is 184 m tall.",
            "The south tower of the bridge is 170 m tall.",
        ),
        ("Acme's revenue was $12 million in 2022.", "Acme's profit was $2 million in 2022."),
        ("Acme's revenue was $12 million in March.", "Acme's revenue was $14 million in April."),
    ],
)
def test_no_false_alarm(one, other):
    assert not disagree(statement(one), statement(other))
    assert not disagree(statement(other), statement(one))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            "Users can turn on the mode by setting MODE=1.",
            "Users can turn off the mode by setting MODE=0.",
        ),
        (
            "The loader gained support for plugins in Halvik 3.6.",
            "Support for plugins was never specified for the loader, and the current parser treats "
            "them as a special case that is described in ticket-36817 and in the manual.",
        ),
        (
            "The read_short call can return values up to 32767 inclusive.",
            "The read_word call can return values up to 65535 inclusive.",
        ),
    ],
)
def test_settings_versions_and_identifiers_are_no_disagreement(one, other):
    assert not disagree(statement(one), statement(other))
