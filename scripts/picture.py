"""Draws a terminal's text as the README's picture.

pgda ask world.pgda < QUESTIONS | python scripts/picture.py 'pgda ask world.pgda' > docs/ask.svg
"""

import sys
from html import escape

LINE_HEIGHT, LETTER_WIDTH, MARGIN, LABEL_WIDTH = 20, 8.5, 18, 14


def drawn(line: str) -> str:
    """A question is bright, and a reply's labels are dim."""
    if not line.startswith(" "):
        return f'<tspan fill="#7ee787">{escape(line)}</tspan>'
    return f'<tspan fill="#8b949e">{escape(line[:LABEL_WIDTH])}</tspan>{escape(line[LABEL_WIDTH:])}'


def main(command: str) -> None:
    lines = sys.stdin.read().rstrip().splitlines()
    width = round(max(map(len, lines)) * LETTER_WIDTH) + 2 * MARGIN
    height = (len(lines) + 1) * LINE_HEIGHT + 2 * MARGIN
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">')
    print('<rect width="100%" height="100%" rx="8" fill="#0d1117"/>')
    print('<g font-family="monospace" font-size="14" fill="#e6edf3">')
    for row, text in enumerate([f"$ {escape(command)}", *map(drawn, lines)], start=1):
        print(f'<text x="{MARGIN}" y="{MARGIN - 5 + row * LINE_HEIGHT}" xml:space="preserve">{text}</text>')
    print("</g>\n</svg>")


if __name__ == "__main__":
    main(sys.argv[1])
