"""Writes small Excel and OpenDocument workbooks, with typed cells as those programs store them."""

from datetime import date, datetime
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZIP_DEFLATED, ZipFile

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
PACKAGE = "http://schemas.openxmlformats.org/package/2006/relationships"
OASIS = "urn:oasis:names:tc:opendocument:xmlns"


def write_workbook(path, sheets, *, hidden=(), merged=None):
    """`sheets` gives each one's rows by name. `hidden` and `merged`, as "A2:A3", are for .xlsx."""
    parts = _open_document(sheets) if path.suffix == ".ods" else _excel(sheets, hidden, merged)
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return path


def _excel(sheets, hidden, merged):
    def links(*targets):
        each = (
            f'<Relationship Id="r{n}" Type="{OFFICE}/{kind}" Target="{target}"/>'
            for n, (kind, target) in enumerate(targets)
        )
        return f'<Relationships xmlns="{PACKAGE}">{"".join(each)}</Relationships>'

    listed = "".join(
        f'<sheet name={quoteattr(name)} sheetId="{n + 1}" r:id="r{n}" '
        f'state="{"hidden" if name in hidden else "visible"}"/>'
        for n, name in enumerate(sheets)
    )
    parts = {
        "_rels/.rels": links(("officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{OFFICE}">'
        f"<sheets>{listed}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": links(
            *(("worksheet", f"worksheets/sheet{n}.xml") for n in range(len(sheets)))
        ),
        "xl/styles.xml": f'<styleSheet xmlns="{MAIN}"><cellXfs>'
        '<xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>',
    }
    merges = f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>' if merged else ""
    for n, rows in enumerate(sheets.values()):
        data = "".join(
            f'<row r="{r}">'
            + "".join(_excel_cell(f"{chr(65 + c)}{r}", cell) for c, cell in enumerate(row))
            + "</row>"
            for r, row in enumerate(rows, 1)
        )
        parts[f"xl/worksheets/sheet{n}.xml"] = (
            f'<worksheet xmlns="{MAIN}"><sheetData>{data}</sheetData>{merges}</worksheet>'
        )
    return parts


def _excel_cell(place, value):
    match value:
        case None | "":
            return ""
        case "#N/A":
            return f'<c r="{place}" t="e"><v>#N/A</v></c>'
        case str():
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        case bool():
            return f'<c r="{place}" t="b"><v>{int(value)}</v></c>'
        case date():
            since = datetime.fromisoformat(value.isoformat()) - datetime(1899, 12, 30)
            return f'<c r="{place}" s="1"><v>{since.total_seconds() / 86400}</v></c>'
    return f'<c r="{place}"><v>{value}</v></c>'


def _open_document(sheets):
    tables = "".join(
        f"<table:table table:name={quoteattr(name)}>"
        + "".join(
            f"<table:table-row>{''.join(map(_open_cell, row or [None]))}</table:table-row>"
            for row in rows
        )
        + "</table:table>"
        for name, rows in sheets.items()
    )
    spaces = " ".join(f'xmlns:{name}="{OASIS}:{name}:1.0"' for name in ("office", "table", "text"))
    return {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": f'<manifest:manifest xmlns:manifest="{OASIS}:manifest:1.0"/>',
        "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f"{tables}</office:spreadsheet></office:body></office:document-content>",
    }


def _open_cell(value):
    match value:
        case None | "":
            return "<table:table-cell/>"
        case str():
            kind = '"string"'
        case bool():
            kind = f'"boolean" office:boolean-value="{str(value).lower()}"'
        case date():
            kind = f'"date" office:date-value="{value.isoformat()}"'
        case _:
            kind = f'"float" office:value="{value}"'
    text = f"<text:p>{escape(str(value))}</text:p>"
    return f"<table:table-cell office:value-type={kind}>{text}</table:table-cell>"
