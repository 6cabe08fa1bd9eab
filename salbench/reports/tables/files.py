"""Every file of `tables/`."""

from salbench.reports.tables.costs import costs_csv
from salbench.reports.tables.latex import to_latex
from salbench.reports.tables.markdown import to_markdown
from salbench.reports.tables.spreadsheets import to_csv, to_xlsx
from salbench.reports.tables.summary import per_image_csv, summary_csv, timings_csv
from salbench.reports.tables.table import Table
from salbench.reports.view import View


def table_files(view: View, tables: list[Table]) -> dict[str, bytes]:
    """Return the content of every file, by its path in the output folder."""
    files = {"summary.csv": summary_csv(view), "timings.csv": timings_csv(view)}
    if view.record.costs:
        files["costs.csv"] = costs_csv(view)
    if tables:
        files["tables.xlsx"] = to_xlsx(tables)
    for dataset in filter(view.scored, view.record.datasets):
        files[f"{view.stem('per-image', dataset)}.csv"] = per_image_csv(view, dataset)
    for table in tables:
        files[f"{table.name}.tex"] = to_latex(
            table, size=view.settings.size, inches=view.settings.inches
        ).encode()
        files[f"{table.name}.md"] = to_markdown(table).encode()
        files[f"{table.name}.csv"] = to_csv(table)
    return {f"tables/{name}": content for name, content in files.items()}
