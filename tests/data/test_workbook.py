from datetime import date

import openpyxl
import pytest

from annviz.data.readers.reading import read_table
from annviz.data.selection import select
from annviz.data.table import Reading
from annviz.errors import InputError

ROWS = [["size", "mass", "label"], [1.234, 1200, "café"], [-2.125, 30, "thé"], [3, 4.5, "café"]]


@pytest.fixture
def read(tmp_path):
    def read(sheets, **reading):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.dat")
        return read_table(tmp_path / "book.dat", Reading(**reading))

    return read


@pytest.mark.parametrize("decimal", [None, ".", ","])
@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["Drinks"], [], *ROWS, ["Total", 1234.5], [], ["Measured in May"]],
        [[], [], *([None, None, *row] for row in ROWS)],
        [*ROWS[:2], [], [-2.125, "30", " thé\n"], ROWS[3]],
    ],
)
def test_sheets_follow_the_rules_of_text(read, rows, decimal):
    problem = select(read({"Data": rows}, decimal=decimal))
    columns = {column.name: column.values.tolist() for column in problem.features}
    assert columns == {"size": [1.234, -2.125, 3], "mass": [1200, 30, 4.5]}
    assert (problem.classes, problem.targets[0].values.tolist()) == (("café", "thé"), [0, 1, 0])


def test_dates_errors_and_numbers_typed_as_text(read):
    rows = [[date(2024, 1, day), day + 0.125, f"{day},5", day % 2 == 0] for day in (1, 2, 3)]
    problem = select(read({"Data": [["day", "a", "b", "y"], *rows, [None, "#DIV/0!", "NA", True]]}))
    assert [str(column.values.tolist()) for column in problem.features] == [
        "[1.125, 2.125, 3.125, nan]",
        "[1.5, 2.5, 3.5, nan]",
    ]
    assert (problem.classes, problem.notes) == (("False", "True"), ("Left out as dates or times: 'day'.",))


def test_rows_keep_their_numbers(read):
    assert read({"Data": [[], [], *ROWS[:2], [], *ROWS[2:]]}).lines.tolist() == [4, 6, 7]


SHEETS = {"Notes": [["Read me"], ["Twice"]], "Blank": [], "Data": ROWS, "2024": [["a", "b"], [1, 2]]}


def test_the_first_sheet_with_a_table_is_read(read):
    table = read(SHEETS)
    assert table.sheets == ("Notes", "Data", "2024")
    assert table.notes == ("Sheet 'Data' is read. Set sheet for another: 'Notes', '2024'.",)


@pytest.mark.parametrize(("sheet", "first"), [("data", "size"), ("2024", "a"), (3, "a"), ("2", "size")])
def test_a_sheet_by_name_or_position(read, sheet, first):
    table = read(SHEETS, sheet=sheet)
    assert (table.columns[0].name, table.notes) == (first, ())


@pytest.mark.parametrize(
    ("sheets", "sheet", "message"),
    [
        (SHEETS, "Dta", "Did you mean 'Data'"),
        (SHEETS, 9, "no sheet '9'"),
        (SHEETS, 1, "'Blank' of book.dat is empty"),
        ({"Blank": []}, None, "is empty"),
        ({"Far": [[1], *[[]] * 20_000, {"XFD": 1}]}, None, "cell XFD20002, is past the limit"),
    ],
)
def test_refusals(read, sheets, sheet, message):
    with pytest.raises(InputError, match=message):
        read(sheets, sheet=sheet)


def saved(book, folder, **reading):
    book.save(folder / "book.xlsx")
    return read_table(folder / "book.xlsx", Reading(**reading))


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    book = openpyxl.Workbook()
    lists, data = book.active, book.create_sheet("Data")
    for row in ROWS:
        lists.append(row[::-1])
        data.append(row)
    book.active, lists.sheet_state = 1, "hidden"
    table = saved(book, tmp_path)
    assert (table.columns[0].name, table.notes) == ("size", ())
    assert saved(book, tmp_path, sheet="Sheet").columns[0].name == "label"


def test_a_merged_cell_holds_its_value_in_every_row(tmp_path):
    book = openpyxl.Workbook()
    rows = [["Zoo"], [], ["label", "Size"], [None, "length", "mass"]]
    rows += [[name, i + 0.5, i] for i, name in enumerate(["cat", None, None, "dog", None, None])]
    for row in rows:
        book.active.append([None, *row])
    for cells in ("B1:D2", "B3:B4", "C3:D3", "B5:B7", "B8:B9"):
        book.active.merge_cells(cells)
    problem = select(saved(book, tmp_path))
    assert [column.name for column in problem.features] == ["length", "mass"]
    assert (problem.targets[0].values.tolist(), problem.dropped) == ([0, 0, 0, 1, 1], 1)


def test_the_sheet_that_has_the_target_is_read(read):
    notes = [["size", "how large", "cm"], ["mass", "how heavy", "g"], ["label", "which drink", "name"]]
    sheets = {"Notes": notes, "Prices": [["a", "b"], [1, 2], [3, 4], [5, 6]], "Data": ROWS}
    for wanted, first in (((), "a"), (("LABEL",), "size"), (("size",), "size")):
        table = read(sheets, wanted=wanted)
        assert (table.columns[0].name, table.columns[0].levels) == (first, None)
    with pytest.raises(InputError, match="Its sheets are 'Notes', 'Prices', 'Data'"):
        select(read(sheets), ("colour",))
