"""A summary for people to read."""

from typing import Any

from annviz.errors import count


def report(summary: dict[str, Any]) -> str:
    rows, classes = summary["rows"], summary["classes"]
    status = summary["status"].replace("stopped-early", "stopped early, and went back to its best")
    lines = {
        "task": f"{summary['task']} of {', '.join(summary['targets'])}"
        + (f" ({len(classes)} classes)" if classes else ""),
        "rows": f"{rows['train']:,} training, {rows['test']:,} test"
        + (f", {rows['dropped']:,} dropped" if rows["dropped"] else ""),
        "layers": "-".join(map(str, summary["layers"])),
        "status": f"{status} after {count(summary['epochs'], 'epoch')} "
        f"({count(summary['updates'], 'update')}, {summary['seconds']:.2f} s)",
    }
    figures = {
        "training loss": ("train_loss", ".4g"),
        "test loss": ("test_loss", ".4g"),
        "test accuracy": ("test_accuracy", ".1%"),
        "test R2": ("test_r2", ".3f"),
    }
    lines |= {
        name: format(summary[key], form) for name, (key, form) in figures.items() if summary[key] is not None
    }
    return "\n".join(f"{name:15}{text}" for name, text in lines.items())
