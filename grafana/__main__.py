from grafana import render

for path, text in render().items():
    path.write_text(text, encoding="utf-8")
    print(f"Wrote {path}")
