"""Draws the two plots of docs/performance.md. The first needs the file that `yardstick.py --json` wrote."""

import argparse
import json
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import yardstick

DOCS = Path(__file__).parents[1] / "docs"
COLOURS = {"numpy": "tab:blue", "torch": "tab:orange", "jax": "tab:green", "accarray": "black"}


def draw_speed(results: Path) -> None:
    rows = [row for row in json.loads(results.read_text()) if row["dtype"] in yardstick.HALVES]
    families = list(dict.fromkeys(row["family"] for row in rows))
    figure, axes = plt.subplots(figsize=(8, 4), layout="constrained")
    for shift, peer in enumerate(("numpy", "torch", "jax"), start=-1):
        timed = [row for row in rows if peer in row["results"]]
        ratios = [row["results"][peer][0] / row["results"]["accarray"][0] for row in timed]
        places = [families.index(row["family"]) + shift / 4 for row in timed]
        axes.scatter(ratios, places, s=12, alpha=0.6, color=COLOURS[peer], label=peer)
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xscale="log", xlabel="the peer's time over accarray's, for each 16-bit cell")
    axes.set_yticks(range(len(families)), families)
    axes.invert_yaxis()
    axes.legend()
    figure.savefig(DOCS / "speed.png", dpi=90)


def draw_error() -> None:
    lengths = np.geomspace(10, 10**7, 19).astype(int).tolist()
    figure, panels = plt.subplots(1, 3, figsize=(9, 3.2), sharey=True, layout="constrained")
    for axes, dtype in zip(panels, ("bf16", "f16", "f32"), strict=True):
        for library, colour in COLOURS.items():
            errors = []
            for length in lengths:
                cell = yardstick.Cell("cumulative_sum", dtype, (length,), 0)
                data = yardstick.make_input(cell, 0)
                result = yardstick.LIBRARIES[library](cell, data)()
                errors.append(yardstick.ulps(cell, result, yardstick.widen(data).cumsum()))
            axes.loglog(
                lengths, errors, color=colour, label=library, linestyle=":" if library == "accarray" else "-"
            )
        axes.set(title=f"cumulative_sum, {dtype}", xlabel="length")
    panels[0].set_ylabel("worst error, ulp")
    panels[0].legend()
    figure.savefig(DOCS / "error.png", dpi=90)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    warnings.simplefilter("ignore")
    draw_speed(parser.parse_args().results)
    draw_error()
