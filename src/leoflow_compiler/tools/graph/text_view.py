"""A picture for the terminal: a row for each task, upstream first, joined by lanes as in git's log."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from leoflow_compiler.tools.graph.picture import Box, Edge, Picture, PictureNode
from leoflow_compiler.tools.report.terminal import harmless

# Beyond this nobody can follow a lane, so each row names its upstream tasks instead.
_MOST_LANES = 16
_MARKS = {"task": "●", "sensor": "○", "branch": "◆", "setup": "▲", "teardown": "▼"}


def render(picture: Picture) -> str:
    children: dict[str, list[str]] = defaultdict(list)
    arriving: dict[str, list[Edge]] = defaultdict(list)
    for edge in picture.edges:
        children[edge.upstream].append(edge.downstream)
        arriving[edge.downstream].append(edge)
    nodes = list(_in_order(picture, children))
    lanes = _lanes(nodes, children)
    rows: list[tuple[str, str]] = []
    entered: list[Box] = []
    for number, node in enumerate(nodes):
        above, beside, below = lanes[number] if lanes else ("", _MARKS[node.shape], "")
        boxes = _boxes_around(node, picture)
        for depth, box in enumerate(boxes):
            if entered[depth : depth + 1] != [box]:
                rows.append((above, f"{'  ' * depth}[{box.title}]"))
        entered = boxes
        named = [
            edge.upstream + f' "{edge.label}"' * bool(edge.label)
            for edge in arriving[node.id]
            if edge.label or not lanes
        ]
        after = f"  ← {', '.join(named)}" if named else ""
        rows.append((beside, f"{'  ' * len(boxes)}{node.id}  ({node.detail}){after}"))
        rows += [(below, "")] * bool(below)
    margin = max((len(drawn) for drawn, _ in rows), default=0)
    lines = [f"DAG {picture.title}", *(f"{drawn:{margin}}  {text}".rstrip() for drawn, text in rows)]
    return "".join(f"{harmless(line)}\n" for line in lines)


def _boxes_around(node: PictureNode, picture: Picture) -> list[Box]:
    boxes, group = [], node.group
    while group is not None:
        boxes.append(picture.boxes[group])
        group = boxes[-1].parent
    return boxes[::-1]


def _in_order(picture: Picture, children: Mapping[str, list[str]]) -> Iterator[PictureNode]:
    """Depth first, and staying in a group while it has a task that is ready."""
    nodes = {node.id: node for node in picture.nodes}
    waiting = Counter(edge.downstream for edge in picture.edges)
    ready: list[PictureNode] = []
    ready_in: dict[str | None, list[PictureNode]] = defaultdict(list)
    freed = [node for node in picture.nodes if not waiting[node.id]]
    done: set[str] = set()
    group = None
    while len(done) < len(nodes):
        for node in reversed(freed):
            ready.append(node)
            ready_in[node.group].append(node)
        freed = []
        node = (ready_in[group] if group is not None and ready_in[group] else ready).pop()
        if node.id not in done:
            yield node
            done.add(node.id)
            group = node.group
            waiting.subtract(children[node.id])
            freed = [nodes[child] for child in children[node.id] if not waiting[child]]


def _lanes(
    nodes: Sequence[PictureNode], children: Mapping[str, list[str]]
) -> list[tuple[str, str, str]] | None:
    """For each node, what is drawn above it, beside it, and below it if its lane joins another.

    A lane holds the tasks that it has yet to reach. Tasks with the same children share one.
    """
    lanes: list[set[str]] = []
    drawn = []
    for node in nodes:
        above = " ".join("│" if lane else " " for lane in lanes).rstrip()
        feeding = [column for column, lane in enumerate(lanes) if node.id in lane]
        for column in feeding:
            lanes[column].remove(node.id)
        ended = [column for column in feeding if not lanes[column]]
        own = (ended or [column for column, lane in enumerate(lanes) if not lane] or [len(lanes)])[0]
        if own == _MOST_LANES:
            return None
        if own == len(lanes):
            lanes.append(set())
        beside, below = _row(lanes, feeding, own, _MARKS[node.shape]), ""
        onward = set(children[node.id])
        if onward and onward in lanes:
            shared = lanes.index(onward)
            below = _row(lanes, [shared], own, "╯" if shared < own else "╰")
        else:
            lanes[own] = onward
        drawn.append((above, beside, below))
    return drawn


def _row(lanes: Sequence[set[str]], joined: Sequence[int], own: int, mark: str) -> str:
    first, last = min([own, *joined]), max([own, *joined])
    cells = []
    for column, lane in enumerate(lanes):
        if column == own:
            cell = mark
        elif column in joined:
            cell = ("├┼┤" if lane else "╰┴╯")[(column > first) + (column == last)]
        else:
            cell = "│" if lane else "─" if first < column < last else " "
        cells.append(cell + ("─" if first <= column < last else " "))
    return "".join(cells).rstrip()
