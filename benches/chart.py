"""Draws ratios as horizontal bars, in SVG."""

from html import escape

WIDTH, LABELS, FIGURES, ROW, TOP = 560, 80, 60, 26, 40
FONT = "font: 14px sans-serif"


def bar_chart(title: str, ratios: dict[str, float]) -> str:
    height = TOP + ROW * len(ratios) + 8
    scale = (WIDTH - LABELS - FIGURES) / max(ratios.values())
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" style="{FONT}">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        f'<text x="{LABELS}" y="24" font-weight="bold">{escape(title)}</text>',
    ]
    for index, (name, ratio) in enumerate(ratios.items()):
        top, length = TOP + ROW * index, round(ratio * scale)
        parts += [
            f'<text x="{LABELS - 8}" y="{top + 14}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LABELS}" y="{top}" width="{length}" height="18" fill="#3b6ea5"/>',
            f'<text x="{LABELS + length + 6}" y="{top + 14}">{ratio:.1f}x</text>',
        ]
    return "\n".join([*parts, "</svg>", ""])
