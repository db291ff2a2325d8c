"""Draw docs/speed.svg from the tables in docs/benchmarks.md.

python -m benchmarks.chart
"""

import re
from pathlib import Path

import matplotlib.pyplot as plt

from benchmarks.training import RACES

DOCS = Path(__file__).parents[1] / "docs"
TITLES = {"prose-262144": "204 MB of prose", "code-262144": "1.19 GB of code"}


def seconds_in(race: str) -> dict[str, float]:
    sections = re.split(r"\n#+ ", (DOCS / "benchmarks.md").read_text("utf-8"))
    text = next(section for section in sections if section.startswith(RACES[race].title))
    rows = re.findall(r"^\| (\w+) \| ([\d.]+) s \|", text, re.M)
    return dict(sorted(((name, float(time)) for name, time in rows), key=lambda row: -row[1]))


def draw() -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "isotok", "font.size": 11})
    figure, panels = plt.subplots(1, len(TITLES), figsize=(9, 1.5), layout="constrained")
    for panel, (race, title) in zip(panels, TITLES.items(), strict=True):
        seconds = seconds_in(race)
        colours = ["#1f6feb" if name == "isotok" else "#afb8c1" for name in seconds]
        bars = panel.barh(list(seconds), list(seconds.values()), color=colours)
        panel.bar_label(bars, fmt="%.1f s", padding=4)
        panel.set(title=title, xticks=[], xlim=(0, 1.25 * max(seconds.values())))
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw()
