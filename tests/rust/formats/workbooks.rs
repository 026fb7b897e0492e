//! Excel workbooks.

use std::io::Cursor;

use super::archives::{read_with_notices, replaced, tar, zip, zip_with};
use super::*;

/// A sheet is lines of cells between bars. A cell is a number, `d` or `t` before a count of days that is shown as
/// a date or a duration, `TRUE`, an error, or text, which a leading `'` forces. `@C7` moves to that place.
fn sheet_xml(rows: &str) -> String {
    let mut xml = String::from("<worksheet><sheetData>");
    for row in rows.lines() {
        xml += "<row>";
        for cell in row.split('|') {
            let (place, cell) = match cell.strip_prefix('@').and_then(|rest| rest.split_once(' ')) {
                Some((place, cell)) => (format!(r#" r="{place}""#), cell),
                None => (String::new(), cell),
            };
            let days = |prefix| cell.strip_prefix(prefix).filter(|days| days.parse::<f64>().is_ok());
            xml += &match cell {
                "" => "<c/>".into(),
                "TRUE" => format!(r#"<c{place} t="b"><v>1</v></c>"#),
                "=empty" => format!(r#"<c{place} t="str"><f>""</f><v></v></c>"#),
                "=unsaved" => format!("<c{place}><f>1+1</f><v></v></c>"),
                _ if cell.starts_with('#') => format!(r#"<c{place} t="e"><v>{cell}</v></c>"#),
                _ if cell.parse::<f64>().is_ok() => format!("<c{place}><v>{cell}</v></c>"),
                _ if let Some(days) = days('d') => format!(r#"<c{place} s="1"><v>{days}</v></c>"#),
                _ if let Some(days) = days('t') => format!(r#"<c{place} s="2"><v>{days}</v></c>"#),
                _ => format!(
                    r#"<c{place} t="inlineStr"><is><t>{}</t></is></c>"#,
                    cell.trim_start_matches('\'')
                ),
            };
        }
        xml += "</row>";
    }
    xml + "</sheetData></worksheet>"
}

/// A sheet whose name starts with `_` is hidden.
fn workbook(sheets: &[(&str, &str)], is_1904: bool) -> Vec<u8> {
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: &str, kind: &str, target: &str| {
        format!(r#"<Relationship Id="{id}" Type="{KINDS}/{kind}" Target="{target}"/>"#)
    };
    let (mut list, mut links, mut parts) = (String::new(), String::new(), Vec::new());
    for (number, (name, rows)) in sheets.iter().enumerate() {
        let state = if name.starts_with('_') { "hidden" } else { "visible" };
        list += &format!(r#"<sheet name="{name}" state="{state}" r:id="s{number}"/>"#);
        links += &link(&format!("s{number}"), "worksheet", &format!("worksheets/{number}.xml"));
        parts.push((format!("xl/worksheets/{number}.xml"), sheet_xml(rows)));
    }
    let (epoch, root) = (u8::from(is_1904), link("w", "officeDocument", "xl/workbook.xml"));
    let formats = r#"<xf numFmtId="0"/><xf numFmtId="22"/><xf numFmtId="46"/>"#;
    let book = format!(r#"<workbookPr date1904="{epoch}"/><sheets>{list}</sheets>"#);
    parts.extend([
        ("_rels/.rels".into(), format!("<Relationships>{root}</Relationships>")),
        ("xl/workbook.xml".into(), format!(r#"<workbook xmlns:r="{KINDS}">{book}</workbook>"#)),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{links}</Relationships>")),
        ("xl/styles.xml".into(), format!("<styleSheet><cellXfs>{formats}</cellXfs></styleSheet>")),
    ]);
    zip_with(zip::CompressionMethod::Stored, &Vec::from_iter(parts.iter().map(|(name, xml)| (&**name, xml))))
}

fn xlsx(rows: &str) -> Vec<u8> {
    workbook(&[("Data", rows)], false)
}

fn sheet(rows: &str, settings: &[(&str, &str)]) -> String {
    read_with("t.xlsx", xlsx(rows), settings)
}

/// The old binary format, with one sheet of numbers at the given rows and columns.
fn xls(cells: &[(u16, u16, f64)]) -> Vec<u8> {
    let record =
        |kind: u16, body: &[u8]| [&kind.to_le_bytes(), &(body.len() as u16).to_le_bytes(), body].concat();
    let begin = |kind: u8| record(0x809, &[&[0, 6, kind][..], &[0; 13]].concat());
    let globals = |start: u32| {
        [begin(5), record(0x85, &[&start.to_le_bytes()[..], b"\0\0\x01\0S"].concat()), record(10, &[])]
            .concat()
    };
    let mut stream = [globals(globals(0).len() as u32), begin(0x10)].concat();
    for (row, column, value) in cells {
        let place = [row.to_le_bytes(), column.to_le_bytes(), [0; 2]].concat();
        stream.extend(record(0x203, &[&place[..], &value.to_le_bytes()].concat()));
    }
    stream.extend(record(10, &[]));
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    file.create_stream("Workbook").unwrap().write_all(&stream).unwrap();
    file.into_inner().into_inner()
}

#[test]
fn cells_keep_their_types() {
    assert_eq!(
        sheet(
            "When|Clock|Span|N|Version|Ok|Code\nd46082.395833333336|d0.5|t1.25|3|0.30000000000000004|TRUE|'007\nd46083|||-4|2||'12",
            &[]
        ),
        "When:datetime,Clock:timespan,Span:timespan,N:long,Version:real,Ok:bool,Code:string \
         | '2026-03-01T09:30:00Z','12:00:00','1.06:00:00',3,0.30000000000000004,true,'007' \
         | '2026-03-02T00:00:00Z',null,null,-4,2.0,null,'12'"
    );
    assert_eq!(sheet("N\n1e20\n1", &[]), "N:real | 1E+20 | 1.0");
    assert_eq!(sheet("Day\nd59\nd61", &[]), "Day:datetime | '1900-02-28T00:00:00Z' | '1900-03-01T00:00:00Z'");
    let mac = workbook(&[("Data", "Day\nd44620")], true);
    assert_eq!(read_with("t.xlsx", mac, &[]), "Day:datetime | '2026-03-01T00:00:00Z'");
}

#[test]
fn text_cells_are_read_as_in_csv() {
    assert_eq!(
        sheet("N|Mixed|At|Bag\n1|1.5|d46082|{\"a\":1}\n'2|soon|31/01/2026|-\nn/a|d46082||", &[]),
        "N:long,Mixed:string,At:datetime,Bag:dynamic | 1,'1.5','2026-03-01T00:00:00Z',{'a':1} \
         | 2,'soon','2026-01-31T00:00:00Z',null | null,'2026-03-01',null,null"
    );
    assert_eq!(sheet("A|B\n3|0,5\n'1.003|1,25", &[]), "A:long,B:real | 3,0.5 | 1003,1.25");
    assert_eq!(sheet("A|B\n3|'4", &[("text", "B")]), "A:long,B:string | 3,'4'");
    assert_says(&sheet("At\n03/04/2026", &[]), &["dayfirst"]);
}

#[test]
fn an_error_cell_is_null_with_a_notice_or_else_text() {
    assert_eq!(
        read_with_notices("t.xlsx", &xlsx("N|S\n1|a\n#DIV/0!|#REF!\n#N/A|b")),
        "N:long,S:string | 1,'a' | null,'#REF!' | null,'b'\n\
         Column `N` of `t.xlsx` has null for its cells with errors (2 in all, such as #DIV/0! in row 3); \
         to see them, name the column in text=."
    );
    assert_eq!(sheet("N|S\n1|=unsaved\n2|=empty", &[]), "N:long,S:string | 1,'#UNCOMPUTED' | 2,''");
}

#[test]
fn a_zone_shifts_times_but_not_dates() {
    let berlin = [("timezone", "Europe/Berlin")];
    assert_eq!(
        sheet("At|Day\nd46082.5|d46082\nd46083|d46083", &berlin),
        "At:datetime,Day:datetime | '2026-03-01T11:00:00Z','2026-03-01T00:00:00Z' \
         | '2026-03-01T23:00:00Z','2026-03-02T00:00:00Z'"
    );
    assert_says(
        &sheet("At\nd46082.5\n\nd46110.1", &berlin),
        &["`t.xlsx`, sheet `Data`, row 4", "Europe/Berlin"],
    );
}

#[test]
fn the_table_is_found_below_titles_and_between_blanks() {
    let rows = "Audit report\nOwner:|ana\n\n|User||N|Ok\n|ana||1|TRUE\n\n| \n|bo||2";
    assert_eq!(sheet(rows, &[]), "User:string,N:long,Ok:bool | 'ana',1,true | 'bo',2,null");
    assert_eq!(
        sheet(rows, &[("text", "N")]),
        "User:string,N:string,Ok:bool | 'ana','1',true | 'bo','2',null"
    );
    assert_eq!(sheet("|a|7\n|b|8", &[]), "Column1:string,Column2:long | 'a',7 | 'b',8");
    assert_eq!(
        sheet("a|b\nc|d", &[("header", "false")]),
        "Column1:string,Column2:string | 'a','b' | 'c','d'"
    );
    assert_says(&sheet("\nhost|200|404\na|1|2", &[]), &["row 2", "skip=1, header=true"]);
}

#[test]
fn skip_counts_the_rows_of_the_sheet() {
    let folder = Folder::new().with("t.xlsx", xlsx("\nA|B\n1|2\nC|D\n3|4"));
    let (mut options, control) = (ReadOptions::default(), Control::default());
    options.set("skip", Value::Long(3)).unwrap();
    let source = OpenFiles::default().open(&[folder.path("t.xlsx")], &options, &control).unwrap();
    assert_eq!(describe(&collect(source, &control).unwrap()), "C:long,D:long | 3,4");
}

#[test]
fn a_far_cell_adds_one_row_and_one_column() {
    assert_eq!(
        sheet("A|B\n1|2\n3|4\n5|6\n@XFD1048576 far", &[]),
        "A:long,B:long,Column3:string | 1,2,'' | 3,4,'' | 5,6,'' | null,null,'far'"
    );
}

#[test]
fn the_one_sheet_with_a_table_is_read() {
    let (table, notes) = ("A\n1", "Notes\nThis was exported today.\nOwner:|ana");
    let book = workbook(&[("Read me", notes), ("Empty", ""), ("_Lists", "B\n2"), ("Data", table)], false);
    assert_says(
        &read_with("t.xlsx", &book, &[("sheet", "Dat")]),
        &["no sheet `Dat`", "`Empty`, `_Lists`, `Data`"],
    );
    assert_eq!(read_with("t.xlsx", &book, &[("sheet", "_lists")]), "B:long | 2");
    assert!(read_with_notices("t.xlsx", &book).starts_with(
        "A:long | 1\nOnly sheet `Data` of `t.xlsx` was read, since the rest (`Read me`, `_Lists`) are"
    ));
    let two = workbook(&[("Events", table), ("Notes", notes), ("Owners", "Name\nAna Lee")], false);
    assert_says(&read_with("t.xlsx", two, &[]), &["`Events`, `Owners`", "sheet="]);
    assert_says(&sheet("", &[]), &["is empty"]);
    assert_says(&read_with("t.csv", "A\n1", &[("sheet", "Data")]), &["`sheet` is for Excel", "t.csv"]);
}

#[test]
fn declared_columns_go_by_name_or_else_by_position() {
    let schema = Schema::from_iter([Field::new("N", Type::String), Field::new("M", Type::Int)]);
    let read = |rows| Folder::new().with("t.xlsx", xlsx(rows)).read_as("t.xlsx", Some(&schema), &[]);
    assert_eq!(read("M|X|N\n1|2|3"), "N:string,M:int | '3',1");
    assert_eq!(read("7|5|9\n4|6|2"), "N:string,M:int | '7',5 | '4',6");
    assert_says(&read("M\n1\n1.5"), &["row 3", "`1.5`"]);
}

#[test]
fn a_workbook_is_known_by_its_content() {
    let book = xlsx("A\n1");
    for packed in [gzip(&book), zip(&[("in.bin", &book)]), gzip(&tar(&[("in", &book)])), book] {
        assert_eq!(read_with("t.dat", packed, &[]), "A:long | 1");
    }
    let old = xls(&[(2, 1, 7.0), (2, 2, 1.5), (3, 1, 8.0)]);
    assert_eq!(read_with("t.dat", &old, &[]), "Column1:long,Column2:real | 7,1.5 | 8,null");
    assert_eq!(read_with("t.xls", "A\tB\n1\t2", &[]), "A:long,B:long | 1,2");
    assert_says(&read_with("t.xls", "<html><table>", &[]), &["HTML", "save it as"]);
    let letter = zip(&[("[Content_Types].xml", "<Types/>"), ("word/document.xml", "<document/>")]);
    assert_says(&read_with("t.docx", letter, &[]), &["other than an Excel workbook"]);
}

#[test]
fn a_workbook_that_cannot_be_read_is_refused() {
    let (book, old) = (xlsx("A\n1111"), xls(&[(0, 0, 1.0), (u16::MAX, 255, 1.0)]));
    assert_says(&read_with("t.xlsx", replaced(&book, b"1111", b"1112"), &[]), &["t.xlsx", "damaged"]);
    assert_says(&read_with("t.xlsx", &book[..book.len() / 2], &[]), &["t.xlsx", "cut short"]);
    assert_says(&read_with("t.xls", &old[..600], &[]), &["t.xls", "cut short"]);
    assert_says(&read_with("t.xls", &old, &[]), &["too many cells", ".xlsx"]);
    let mut locked = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    locked.create_stream("EncryptedPackage").unwrap().write_all(b"secret").unwrap();
    assert_says(&read_with("t.xlsx", locked.into_inner().into_inner(), &[]), &["encrypted", "password"]);
}
