"""Writes workbooks with openpyxl and XlsxWriter, and reads them with openpyxl.

Takes one JSON request a line and answers each with a line. A cell {"date": TEXT} and its like are typed.
"""

import datetime
import json
import sys

import openpyxl
import xlsxwriter

FORMATS = {"date": "dd.mm.yyyy", "datetime": "m/d/yy h:mm", "time": "hh:mm:ss"}


def untag(value):
    tag = next(iter(value), None)
    return getattr(datetime, tag).fromisoformat(value[tag]) if tag in FORMATS else value


def by_openpyxl(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def by_xlsxwriter(path, sheets):
    """As Excel for Mac once did, it counts days from 1904."""
    with xlsxwriter.Workbook(path, {"date_1904": True}) as book:
        formats = {kind: book.add_format({"num_format": code}) for kind, code in FORMATS.items()}
        formats["float"] = book.add_format({"num_format": '[Red]0.0 "days"'})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                for place, value in enumerate(row):
                    sheet.write(line, place, value, formats.get(type(value).__name__))


def read(path):
    book = openpyxl.load_workbook(path)
    return {sheet.title: [list(map(repr, row)) for row in sheet.values] for sheet in book}


if __name__ == "__main__":
    for line in sys.stdin:
        name, arguments = json.loads(line, object_hook=untag)
        print(json.dumps(globals()[name](*arguments)), flush=True)
