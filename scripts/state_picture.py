"""Draws the controller's table of transitions as docs/images/states.svg. It needs Graphviz."""

import subprocess
from collections import defaultdict
from pathlib import Path

from scarakit._control.states import AT_REST, LABELS, TRANSITIONS

PICTURE = Path(__file__).resolve().parents[1] / "docs/images/states.svg"


def graph():
    lines = [
        'graph [rankdir=TB nodesep=0.45 ranksep=0.4 bgcolor="white"]',
        'node [shape=box style="rounded,filled" fontname="Helvetica" fontsize=12]',
        'edge [fontname="Helvetica" fontsize=11]',
    ]
    for state, events in TRANSITIONS.items():
        fill = "#dbe9f6" if state in AT_REST else "#fdebd0"
        label = f"<<b>{state.name}</b><br/>{LABELS[state]}>"
        lines.append(f'{state.name} [label={label} fillcolor="{fill}"]')
        arrows = defaultdict(list)
        for event, after in events.items():
            if after is not state:
                arrows[after.name].append(event.value)
        for after, names in arrows.items():
            color = "#b03a2e" if names == ["stop"] else "#333333"
            words = "\\n".join(names)
            lines.append(
                f'{state.name} -> {after} [label=" {words}" color="{color}" fontcolor="{color}"]'
            )
    return "digraph states {\n" + "\n".join(lines) + "\n}"


if __name__ == "__main__":
    subprocess.run(["dot", "-Tsvg", "-o", PICTURE], input=graph(), text=True, check=True)
