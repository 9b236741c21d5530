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
    assert crossings(columns, rows, layout.joins) == 0


def test_crossings_are_counted():
    assert crossings([0, 0, 1, 1], [0, 1, 0, 1], [(0, 2), (0, 3), (1, 2), (1, 3)]) == 1


def test_long_edges_take_room_in_step_with_their_number():
    def size(count):
        chain = {(node, node + 1) for node in range(count - 1)}
        leaps = {(node, node + count // 2) for node in range(count // 2)}
        layout = lay_out(Level(list(range(count)), chain | leaps, exits=set(range(count))))
        return len(layout.cells) + sum(map(len, layout.routes.values()))

    assert size(1000) <= 2 * size(500)
