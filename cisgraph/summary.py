"""A run's summary as text."""

import textwrap
from collections.abc import Mapping
from typing import Any


def summary_text(record: Mapping[str, Any], width: int = 110) -> str:
    """What ran, what each step kept and why the rest went, from a run's record."""
    summary, settings = record["summary"], record["settings"]
    counts = summary["counts"]
    lines = [f"Run {record['name']} of {record['study']}"]
    if "regulus" in summary["methods"]:
        lines.append(f"Regulus compared {', '.join(record['populations'])} at δ = {settings['deviation']}.")
    if "findr" in summary["methods"]:
        lines.append(f"Findr-{settings['variant']} ran on {counts['findr_samples']:,} samples.")
    lines += [f"{method.title()} did not run: {reason}." for method, reason in summary["skipped"].items()]
    lines += ["", f"{'':24}{'kept':>12}{'of':>13}  dropped"]
    for step in summary["steps"]:
        figures = f"{step['what']:24}{step['kept']:>12,}{step['of']:>13,}"
        reasons = [f"{count:,} {reason}" for reason, count in step["dropped"].items()] or [""]
        lines += [f"{'' if row else figures:49}  {reason}".rstrip() for row, reason in enumerate(reasons)]
    lines.append("")
    lines += [
        textwrap.fill(note, width, initial_indent="- ", subsequent_indent="  ") for note in summary["notes"]
    ]
    signs = ", ".join(f"{counts[sign]:,} {sign}" for sign in ("activation", "inhibition", "ambiguous"))
    return "\n".join([*lines, "", f"{counts['edges']:,} edges: {signs}."])
