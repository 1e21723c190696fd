"""Draws a result as HTML: its report, and a chart or a picture of the window."""

from __future__ import annotations

import base64
import math
from collections.abc import Callable, Mapping
from html import escape
from typing import Any

from irscope._request import Request

_MOST_BARS = 12
_BLUE, _RED = "#4c78c9", "#d0473f"
# Beyond this, a graph of every op is unreadable, and the window's outline is shown in its place.
_MOST_OPS_DRAWN = 200
_OP_COUNTS: dict[str, Callable[[Mapping[str, Any]], int]] = {
    "stages": lambda answer: max(sum(stage["ops"].values()) for stage in answer["stages"]),
    "shapes": lambda answer: len(answer["values"]),
    "partition": lambda answer: answer.get("ops", _MOST_OPS_DRAWN + 1),
    "outline": lambda _: _MOST_OPS_DRAWN + 1,
}


def _bars(title: str, rows: list[tuple[str, float, str]]) -> str:
    """Each row is a label, a value and a colour. A value that is not finite fills its bar."""
    if not any(value for _, value, _ in rows):
        return ""
    longest = max((value for _, value, _ in rows if math.isfinite(value)), default=0) or 1
    cell = 'style="padding:1px 8px;text-align:left;font-family:monospace"'
    lines = [
        f"<tr><td {cell}>{escape(label)}</td><td {cell}>{value:.2g}</td><td {cell}>"
        f'<div style="height:10px;width:{max(1, 240 * min(1, value / longest)):.0f}px;'
        f'background:{colour}"></div></td></tr>'
        for label, value, colour in rows
    ]
    return f'<table><tr><th colspan="3" {cell}>{escape(title)}</th></tr>{"".join(lines)}</table>'


def _errors_chart(answer: Mapping[str, Any]) -> str:
    def error_of(tensor: Mapping[str, Any]) -> float:
        error = (tensor.get("local") or tensor).get("relative_error")
        return float(error) if isinstance(error, int | float) else math.inf

    judged = [tensor for tensor in answer["tensors"] if tensor.get("local")]
    worst = sorted(judged, key=lambda tensor: (not tensor["fault"], -error_of(tensor)))
    rows = [(t["node"] or t["name"], error_of(t), _RED if t["fault"] else _BLUE) for t in worst]
    return _bars("The relative error that each layer adds (red: at fault)", rows[:_MOST_BARS])


def _gains_chart(answer: Mapping[str, Any]) -> str:
    layers = [layer for layer in answer["layers"] if layer["gain"] > 0][:_MOST_BARS]
    rows = [(f"{layer['node']} ({layer['part']})", layer["gain"], _BLUE) for layer in layers]
    return _bars("How far the error falls when just this part is restored", rows)


def _graph_picture(request: Request, is_small: bool) -> str:
    picture = request.folder / ("picture.svg" if is_small else "picture.png")
    if request.folder.exists() and not picture.exists():
        command = ["export"] if is_small else ["screenshot", "--view=graph", "--size=1100x700"]
        request.call(*command, f"--output={picture}", *request.words(only_opening=True))
    if not picture.exists():
        return ""
    kind = "svg+xml" if is_small else "png"
    data = base64.b64encode(picture.read_bytes()).decode()
    image = f'<img alt="The graph" style="max-width:100%" src="data:image/{kind};base64,{data}">'
    return f'<div style="max-height:44em;overflow:auto">{image}</div>'


def draw(subcommand: str, request: Request, answer: Mapping[str, Any], report: str) -> str:
    figure = ""
    if subcommand == "compare":
        figure = _errors_chart(answer)
    elif subcommand == "accuracy":
        figure = _gains_chart(answer)
    elif subcommand in _OP_COUNTS and "fix" not in request.flags:  # The window takes no fixes.
        figure = _graph_picture(request, _OP_COUNTS[subcommand](answer) <= _MOST_OPS_DRAWN)
    text = f'<pre style="white-space:pre-wrap;max-height:32em;overflow:auto">{escape(report)}</pre>'
    return f"<div>{text}{figure}</div>"
