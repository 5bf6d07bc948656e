"""Properties of the roadmap and the spec."""

from contextlib import suppress
from graphlib import TopologicalSorter

from hypothesis import given, settings
from hypothesis import strategies as st

from sounding.domain.roadmap import Roadmap, RoadmapError, Task
from sounding.domain.spec import Spec, Unit

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
ids = st.integers(1, 7).map("T{}".format)
parents = st.lists(ids, max_size=2, unique=True).map(tuple)
operations = st.lists(
    st.tuples(
        st.sampled_from(["expand"] * 3 + ["rewire", "prune", "done", "failed"]), ids, parents
    ),
    max_size=25,
)
words = st.text("abc", min_size=1, max_size=4)
units = st.builds(
    Unit, title=words, scope=words, questions=st.tuples(words), entities=st.tuples(words)
)
specs = st.lists(st.tuples(words, st.lists(units, min_size=1, max_size=4)), min_size=1, max_size=5)


def built(steps):
    roadmap = Roadmap()
    for name, id_, after in steps:
        closed = [task for task in roadmap.tasks.values() if not task.is_open]
        with suppress(RoadmapError):
            if name == "expand":
                roadmap, _ = roadmap.expand(Task(goal="", tool="", after=after, state="approved"))
            elif name == "rewire":
                roadmap = roadmap.rewire(id_, after)
            elif name == "prune":
                roadmap = roadmap.prune(id_, "")
            elif ready := roadmap.frontier(1):
                roadmap = roadmap.change(ready[0].id, state=name)
        assert all(roadmap.tasks[task.id].state == task.state for task in closed)
    return roadmap


@seeded
@given(operations)
def test_a_roadmap_stays_a_dag_with_true_depths(steps):
    tasks = built(steps).tasks
    assert set(TopologicalSorter({t.id: t.after for t in tasks.values()}).static_order()) == {
        *tasks
    }
    for task in tasks.values():
        assert task.depth == max((tasks[id_].depth + 1 for id_ in task.after), default=0)


@seeded
@given(operations, st.integers(1, 5))
def test_the_frontier_lists_a_task_after_all_that_it_needs(steps, limit):
    roadmap = built(steps)
    finished = {task.id for task in roadmap.having("done")}
    for task in roadmap.frontier(limit):
        assert finished >= set(task.after)
        finished.add(task.id)


@seeded
@given(operations)
def test_no_task_is_left_waiting_for_ever(steps):
    roadmap = built(steps).without_stranded()
    assert {t.id for t in roadmap.frontier(99)} == {t.id for t in roadmap.having("approved")}


@seeded
@given(specs, st.integers(1, 8))
def test_folding_gives_a_valid_spec_and_loses_no_question(sections, limit):
    spec = Spec.numbered(sections)
    folded = spec.folded(limit)
    assert not folded.faults(limit) and len(folded.units) == min(limit, len(spec.units))
    for name in ("questions", "entities"):
        before, after = (
            [x for u in s.units.values() for x in getattr(u, name)] for s in (spec, folded)
        )
        assert sorted(before) == sorted(after)


@seeded
@given(specs, st.data())
def test_any_wrong_id_or_empty_field_is_a_fault(sections, data):
    spec = Spec.numbered(sections).model_dump(mode="json")
    section = data.draw(st.sampled_from(spec["sections"]))
    part = data.draw(st.sampled_from([section, *section["units"]]))
    name = data.draw(
        st.sampled_from(sorted(set(part) & {"id", "title", "scope", "questions", "units"}))
    )
    wrong = ["", "S1", "S2", "S1.1", "S1.2", "S2.1"] if name == "id" else [" ", ""]
    wrong = [[]] if isinstance(part[name], list) else [each for each in wrong if each != part[name]]
    part[name] = data.draw(st.sampled_from(wrong))
    assert Spec.model_validate(spec).faults(60)
