"""Copies the rules and dashboards into the chart, since Flux and others drop symbolic links.

python -m scripts.chart_files
"""

from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = {
    ROOT / "helm/rag-monitor/rules": ROOT / "deploy/prometheus/rules",
    ROOT / "helm/rag-monitor/dashboards": ROOT / "grafana/dashboards",
}


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def write() -> None:
    for copy, source in FOLDERS.items():
        copy.mkdir(exist_ok=True)
        wanted = contents(source)
        for name in contents(copy).keys() - wanted.keys():
            (copy / name).unlink()
        for name, content in wanted.items():
            (copy / name).write_bytes(content)


if __name__ == "__main__":
    write()
