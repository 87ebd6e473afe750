"""A bar chart of the rows that have a peer, as SVG."""

from html import escape

from .results import OURS, Outcome, Results

PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH, LINE = 440, 150, 220, 19


def panel(outcome: Outcome, x: int, y: int) -> list[str]:
    """Each panel has its own scale, from zero."""
    longest = max(map(outcome.median, outcome.runs))
    parts = [f'<text x="{x}" y="{y}" font-weight="bold">{escape(outcome.title)}</text>']
    for label in outcome.runs:
        y += LINE
        width = max(1, round(BAR_WIDTH * outcome.median(label) / longest))
        colour = "#0969da" if label.startswith(OURS) else "#afb8c1"
        left = x + LABEL_WIDTH
        parts += [
            f'<text x="{left - 6}" y="{y}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{left}" y="{y - 12}" width="{width}" height="15" fill="{colour}"/>',
            f'<text x="{left + width + 6}" y="{y}">{outcome.median(label):.3g} {outcome.unit}</text>',
        ]
    return parts


def chart(results: Results, names: list[str]) -> str:
    outcomes = [
        results.rows[name] for name in names if name in results.rows and OURS in results.rows[name].runs
    ]
    parts = [f'<text x="12" y="22">Median time; shorter is better. {escape(results.hardware)}</text>']
    y = 56
    for start in range(0, len(outcomes), 2):
        pair = outcomes[start : start + 2]
        for column, outcome in enumerate(pair):
            parts += panel(outcome, 12 + column * PANEL_WIDTH, y)
        y += (max(len(outcome.runs) for outcome in pair) + 2) * LINE
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{2 * PANEL_WIDTH}" height="{y - LINE}"'
        ' font-family="sans-serif" font-size="12" fill="#1f2328">'
    )
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
