"""Tables in binary files."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from critica import Reader, Row, Sheet, Workspace


class Spreadsheet(Reader):
    """Excel and OpenDocument workbooks: every sheet, with formulas as last calculated."""

    suffixes = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

    def read(self, path: Path, workspace: Workspace) -> dict[str, Sheet]:
        from python_calamine import CalamineWorkbook

        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                workspace.need_memory(4 * sum(member.file_size for member in archive.infolist()))
        book = workspace.closing.enter_context(CalamineWorkbook.from_path(path))
        merges = path.suffix.lower() != ".ods"  # calamine cannot list those of OpenDocument.
        sheets = (book.get_sheet_by_name(n, load_merged_cells=merges) for n in book.sheet_names)
        return {sheet.name: Sheet(_rows(sheet, merges)) for sheet in sheets}


def _rows(sheet: Any, merges: bool) -> Iterator[Row]:
    (first, left), grid = sheet.start or (0, 0), sheet.to_python()
    # A cell that is merged downwards holds for each of its rows of numbers.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        if top >= first and 0 <= column - left < sheet.width:
            spanned = grid[top - first : bottom - first + 1]
            for values in spanned[1:]:
                if any(isinstance(value, float) for value in values):
                    values[column - left] = spanned[0][column - left]
    for number, values in enumerate(grid, first + 1):
        cells = [str(v).removesuffix(".0" if isinstance(v, float) else "") for v in values]
        is_comment = cells[0].startswith("#")
        yield Row(number, () if is_comment else cells, "\t".join(cells))


class Parquet(Reader):
    """Parquet: columns of numbers or text, and columns that hold a list of sites in each row."""

    suffixes = (".parquet", ".pq")

    def read(self, path: Path, workspace: Workspace) -> Any:
        import pyarrow.parquet

        with pyarrow.parquet.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            cells = sum(g.column(i).num_values for g in groups for i in range(g.num_columns))
            workspace.need_memory(24 * cells)
            return file.read(use_pandas_metadata=True).to_pandas()
