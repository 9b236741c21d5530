import random

import pytest

from leoflow_compiler.tools.page.layout import lay_out
from leoflow_compiler.tools.page.levels import Level
from leoflow_compiler.tools.page.untangle import crossings


@pytest.mark.parametrize("direction", [1, -1])
def test_a_tree_has_no_crossings(direction):
    chance = random.Random(0)
    edges = {(chance.randrange(node), node)[::direction] for node in range(1, 300)}
    layout = lay_out(Level(list(range(300)), edges))
    _, columns, rows = zip(*layout.cells, strict=True)
    assert crossings(columns, dict(enumerate(rows)), layout.joins) == 0


def test_crossings_are_counted():
    assert crossings([0, 0, 1, 1], {0: 0, 1: 1, 2: 0, 3: 1}, [(0, 2), (0, 3), (1, 2), (1, 3)]) == 1


def test_long_edges_take_room_in_step_with_their_number():
    def size(count):
        chain = {(node, node + 1) for node in range(count - 1)}
        leaps = {(node, node + count // 2) for node in range(count // 2)}
        layout = lay_out(Level(list(range(count)), chain | leaps, exits=set(range(count))))
        return len(layout.cells) + sum(map(len, layout.routes.values()))

    assert size(1000) <= 2 * size(500)


def test_only_the_edge_that_closes_a_circle_points_back():
    layout = lay_out(Level([0, 1, 2, 3], {(3, 2), (2, 1), (1, 0), (0, 2)}))
    assert [cell.column for cell in layout.cells[:4]] == [3, 2, 1, 0]
    assert [layout.cells[lane].column for lane in layout.routes["0>2"]] == [3, 2, 1]


@pytest.mark.parametrize("seed", range(20))
def test_any_graph_gives_each_cell_a_place_of_its_own(seed):
    chance = random.Random(seed)
    edges = {tuple(chance.sample(range(30), 2)) for _ in range(35)}
    layout = lay_out(Level(list(range(30)), edges, entries={0, 1}, exits={1, 2}))
    assert sorted(cell for band in layout.bands for cell in band) == list(range(len(layout.cells)))
    for band in layout.bands:
        assert len({(layout.cells[cell].column, layout.cells[cell].row) for cell in band}) == len(band)
    for start, end in layout.joins:
        assert layout.cells[end].column == layout.cells[start].column + 1
    for start, end in edges:
        assert any({start, end} <= set(band) for band in layout.bands)


def test_a_chain_may_be_deeper_than_the_stack():
    layout = lay_out(Level(list(range(6000)), {(node, node + 1) for node in range(5999)}))
    assert [cell.column for cell in layout.cells] == list(range(6000))
