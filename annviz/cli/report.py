"""A summary for people to read."""

from typing import Any

from annviz.errors import count


def report(summary: dict[str, Any]) -> str:
    """Lays the summary out as lines of a name and its value."""
    rows, classes = summary["rows"], summary["classes"]
    status = summary["status"].replace("stopped-early", "stopped early, and went back to its best")
    lines = {
        "task": f"{summary['task']} of {', '.join(summary['targets'])}",
        "rows": f"{rows['train']:,} training, {rows['test']:,} test",
        "layers": "-".join(map(str, summary["layers"])),
        "status": f"{status} after {count(summary['epochs'], 'epoch')} "
        f"({count(summary['updates'], 'update')}, {summary['seconds']:.2f} s)",
    }
    if classes:
        lines["task"] += f" ({len(classes)} classes)"
    if rows["dropped"]:
        lines["rows"] += f", {rows['dropped']:,} dropped"
    scored, prefix = ("test", "test") if rows["test"] else ("training", "train")
    for name, key, form in (
        ("training loss", "train_loss", ".4g"),
        ("test loss", "test_loss", ".4g"),
        (f"{scored} accuracy", f"{prefix}_accuracy", ".1%"),
        (f"{scored} R2", f"{prefix}_r2", ".3f"),
    ):
        if summary[key] is not None:
            lines[name] = format(summary[key], form)
    width = max(map(len, lines)) + 2
    return "\n".join(f"{name:{width}}{text}" for name, text in lines.items())
