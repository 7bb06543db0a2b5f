//! Files of each kind, made here, as their readers give them.

use std::io::{Cursor, ErrorKind, Write};

use repair_document::{Document, Reader};

fn read(name: &str, bytes: impl Into<Vec<u8>>) -> Document {
    Reader::default().read(name, bytes.into()).unwrap()
}

/// One page, with `more` in its dictionary.
fn pdf(content: &str, more: &str) -> String {
    let font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>";
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        "<</Type/Pages/Count 1/Kids[3 0 R]>>".to_owned(),
        format!("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{font}/Contents 4 0 R{more}>>"),
        format!("<</Length {}>>\nstream\n{content}\nendstream", content.len()),
    ];
    let mut file = "%PDF-1.4\n".to_owned();
    let mut index = "xref\n0 5\n0000000000 65535 f \n".to_owned();
    for (number, object) in (1..).zip(objects) {
        index += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{index}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n", file.len())
}

fn words_at(words: &[(f32, f32, &str)]) -> String {
    words.iter().map(|(x, y, text)| format!("BT /F 10 Tf {x} {y} Td ({text}) Tj ET\n")).collect()
}

#[test]
fn a_table_in_a_pdf_keeps_its_rows_and_empty_cells_in_any_order_of_drawing() {
    let cells = [
        (300.0, 680.0, "450.00"),
        (50.0, 700.0, "Item"),
        (200.0, 700.0, "Out"),
        (300.0, 700.0, "In"),
        (50.0, 660.0, "Rent"),
        (200.0, 660.0, "900.00"),
        (300.0, 660.0, "12.00"),
        (50.0, 680.0, "Wages"),
    ];
    assert_eq!(read("a.pdf", pdf(&words_at(&cells), "")).text(), "Item\tOut\tIn\nWages\t\t450.00\nRent\t900.00\t12.00");
}

#[test]
fn text_that_is_drawn_twice_for_bold_counts_once() {
    let content = words_at(&[(50.0, 700.0, "Total 144.00"), (50.3, 700.0, "Total 144.00")]);
    assert_eq!(read("a.pdf", pdf(&content, "")).text(), "Total 144.00");
}

#[test]
fn a_box_is_on_the_page_as_it_is_shown() {
    let document = read("a.pdf", pdf(&words_at(&[(60.0, 700.0, "Total 144.00")]), "/Rotate 90"));
    let place = document.place(0..5).unwrap();
    assert_eq!(document.text(), "Total 144.00");
    assert!((place.top() - 0.1).abs() < 0.01 && (0.86..0.88).contains(&place.left()), "{place:?}");
}

#[test]
fn a_page_tree_that_loops_and_a_cut_file_are_errors() {
    let looping = pdf("", "").replace("Kids[3 0 R]", "Kids[2 0 R]").replace("/Type/Page/", "/Type/Nope/");
    for bytes in [looping.as_str(), "%PDF-1.4 and no more"] {
        assert!(Reader::default().read("a.pdf", bytes.into()).is_err());
    }
}

#[test]
fn a_web_page_has_its_declared_encoding_and_no_scripts() {
    let page = b"<meta charset=windows-1252><style>p{}</style><script>var a</script><p>M\xfcller &amp; Co";
    assert_eq!(read("a.html", page).text(), "Müller & Co");
}

#[test]
fn an_e_mail_has_its_attachments_and_a_warning_for_one_that_cannot_be_read() {
    let part = |kind: &str, name: &str, body: &str| {
        format!("--b\r\nContent-Type: {kind}\r\nContent-Disposition: attachment; filename={name}\r\n\r\n{body}\r\n")
    };
    let mail = format!(
        "From: a@example.com\r\nSubject: Bill\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n\
         --b\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: base64\r\n\r\nR3LDvMOfZQ==\r\n{}{}--b--\r\n",
        part("application/pdf", "good.pdf", &pdf(&words_at(&[(50.0, 700.0, "Total 144.00")]), "")),
        part("application/pdf", "bad.pdf", "%PDF-1.4 and no more"),
    );
    let document = read("a.eml", mail);
    assert!(
        ["Bill", "Grüße", "Total 144.00"].iter().all(|words| document.text().contains(words)),
        "{}",
        document.text()
    );
    assert!(matches!(document.warnings(), [warning] if warning.contains("bad.pdf")));
}

#[test]
fn a_word_file_has_its_tables_as_tables() {
    const OFFICE: &str = "http://schemas.openxmlformats.org";
    let cell = |text: &str| format!("<w:tc><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:tc>");
    let rows =
        [["Item", "Out", "In"], ["Wages", "", "450"]].map(|row| format!("<w:tr>{}</w:tr>", row.map(cell).concat()));
    let main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml";
    let parts = [
        (
            "[Content_Types].xml",
            format!(
                r#"<Types xmlns="{OFFICE}/package/2006/content-types"><Override PartName="/word/document.xml" ContentType="{main}"/></Types>"#
            ),
        ),
        (
            "_rels/.rels",
            format!(
                r#"<Relationships xmlns="{OFFICE}/package/2006/relationships"><Relationship Id="r" Type="{OFFICE}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>"#
            ),
        ),
        (
            "word/document.xml",
            format!(
                r#"<w:document xmlns:w="{OFFICE}/wordprocessingml/2006/main"><w:body><w:tbl>{}</w:tbl></w:body></w:document>"#,
                rows.concat()
            ),
        ),
    ];
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    assert_eq!(read("a.docx", archive.finish().unwrap().into_inner()).text(), "Item\tOut\tIn\nWages\t\t450");
}

#[test]
fn input_past_a_limit_is_refused() {
    let error = Reader::default().read("a.html", "<div>".repeat(100_000).into()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::FileTooLarge, "{error}");
}
