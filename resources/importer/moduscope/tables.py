"""Parquet files and Excel workbooks as text, for `model/import/packed_table.cpp`."""

from __future__ import annotations

import csv
import json
import math
import struct
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from moduscope.messages import ExportError, describe
from moduscope.source import Json

Row = dict[str, Any]


def workbook_rows(path: Path, notes: list[str]) -> Iterable[Iterable[object]]:
    """Those of the sheet that was open when the file was saved, or else of the first with any."""
    import openpyxl

    with path.open("rb") as file:  # by its name, openpyxl would insist on the extension
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sorted(sheets, key=lambda sheet: sheet.title != book.active.title):
            sheet.reset_dimensions()  # some programs record wrong ones
            rows: list[tuple[object, ...]] = list(sheet.iter_rows(values_only=True))
            if any(cell is not None for row in rows for cell in row):
                if len(sheets) > 1:
                    notes.append(f"Sheet: '{sheet.title}'.")
                width = max(map(len, rows))
                return ([*row, *[None] * (width - len(row))] for row in rows)
    raise ExportError("the workbook has no cells")


def plain(value: object) -> object:
    """What pandas writes for a gap is one."""
    return None if isinstance(value, float) and math.isnan(value) else value


def sound_file(values: list[float], rate: int) -> bytes:
    """In Sun's format, which has the shortest header for floats."""
    return struct.pack(f">4s5I{len(values)}f", b".snd", 24, 4 * len(values), 6, rate, 1, *values)


class Parquet:
    def __init__(self, path: Path, folder: Path) -> None:
        from pyarrow import parquet

        self.path, self.folder, self.has_images = path, folder, False
        self.file = parquet.ParquetFile(path.open("rb"))
        schema = self.file.schema_arrow
        self.columns: list[str] = [n for n in schema.names if not n.startswith("__index_level_")]
        stored = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
        self.features: Json = stored.get("info", {}).get("features", {})

    def class_names(self) -> dict[str, list[str]]:
        found = {}
        for column, feature in self.features.items():
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if inner.get("_type") == "ClassLabel" and column in self.columns:
                found[column] = inner["names"]
        return found

    def rows(self) -> Iterator[Row]:
        for batch in self.file.iter_batches(batch_size=256, columns=self.columns):
            for row in batch.to_pylist():
                yield {column: plain(value) for column, value in row.items()}

    def samples(self) -> Iterator[Row]:
        for number, row in enumerate(self.rows(), 1):
            yield {column: self.unpacked(column, number, value) for column, value in row.items()}

    def unpacked(self, column: str, number: int, value: object) -> object:
        """An image or a sound becomes the name of its file."""
        is_sound = self.features.get(column, {}).get("_type") == "Audio"
        if isinstance(value, dict) and value.keys() >= {"array", "sampling_rate"}:
            value, is_sound = sound_file(value["array"], value["sampling_rate"]), True
        if isinstance(value, dict) and value.keys() == {"bytes", "path"}:
            value = value["bytes"] or str(self.path.parent / (value["path"] or ""))
        if not isinstance(value, bytes):
            return value
        # Names from the file must not steer a path. Either kind is then decoded by its content.
        is_sound |= value.startswith((b"fLaC", b"OggS", b"ID3")) or value[8:12] == b"WAVE"
        name = f"column{self.columns.index(column) + 1}/{number}.{'wav' if is_sound else 'png'}"
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(value)
        self.has_images = True
        return name


def write_text(path: Path, folder: Path, is_parquet: bool, is_data: bool) -> Json:
    parquet = Parquet(path, folder) if is_parquet else None
    notes: list[str] = []
    with (folder / "table").open("w", encoding="utf-8", newline="") as text:
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        if parquet is None:
            writer.writerows(workbook_rows(path, notes))
        elif parquet.file.metadata.num_rows == 0:
            raise ExportError("it has no rows")
        elif is_data:
            text.writelines(json.dumps(row, default=str) + "\n" for row in parquet.samples())
        else:
            writer.writerow(parquet.columns)
            writer.writerows(row.values() for row in parquet.rows())
    names = parquet.class_names() if parquet else {}
    has_images = parquet is not None and parquet.has_images
    return {"notes": notes, "result": {"class_names": names, "has_images": has_images}}


def unpack_table(path: Path, folder: Path, is_data: bool, send: Callable[[Json], None]) -> None:
    with path.open("rb") as source:
        is_parquet = source.read(4) == b"PAR1"
    try:
        send(write_text(path, folder, is_parquet, is_data))
    except (ExportError, ImportError):
        raise
    except Exception as error:
        kind = "Parquet" if is_parquet else "an Excel workbook"
        raise ExportError(f"it cannot be read as {kind}: {describe(error)}") from None
