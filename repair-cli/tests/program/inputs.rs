use std::fs::File;

use repair_core::Reader;
use serde_json::{Value, json};

use crate::support::{Desk, Running, SCHEMA};

/// A page for each text. An empty one has no text layer.
pub(crate) fn pdf(pages: &[&str]) -> String {
    let kids: Vec<_> = (0..pages.len()).map(|page| format!("{} 0 R", 4 + 2 * page)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Count {}/Kids[{}]>>", pages.len(), kids.join(" ")),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>".to_owned(),
    ];
    for text in pages {
        let resources = "/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>";
        objects.push(format!("<</Type/Page/Parent 2 0 R{resources}/Contents {} 0 R>>", objects.len() + 2));
        let content = format!("BT /F 12 Tf 72 720 Td ({text}) Tj ET");
        objects.push(format!("<</Length {}>>\nstream\n{content}\nendstream", content.len()));
    }
    let size = objects.len() + 1;
    let mut file = "%PDF-1.4\n".to_owned();
    let mut index = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        index += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{index}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n", file.len())
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn column(rows: &[Value], pointer: &str) -> Value {
    rows.iter().map(|row| row.pointer(pointer).cloned().unwrap_or_default()).collect()
}

#[test]
fn a_folder_gives_a_row_for_each_file_and_a_bad_file_fails_alone() {
    let desk = Desk::new();
    desk.write("in/a.txt", "Mira is 34.");
    desk.write("in/b/c.md", "# Notes\n\nJon is 51.");
    desk.write("in/d.pdf", pdf(&["Ada is 36."]));
    desk.write("in/e.pdf", "%PDF-1.4 and no more");
    desk.write("in/f.docx", b"PK\x03\x04\0\0");
    desk.write("in/g.txt", " \n");
    desk.write("in/.DS_Store", "\0");
    desk.write("in/Thumbs.db", "\0");
    let rows = desk.extract("in").expect(1, "3 of 6 documents have a value, 3 failed").rows();
    assert_eq!(column(&rows, "/value/name"), json!(["Mira", "Jon", "Ada", null, null, null]));
    assert_eq!(column(&rows[3..], "/error/kind"), json!(["unreadable", "unreadable", "unreadable"]));
    assert_eq!(column(&rows[..3], "/fields/0/span"), json!([[0, 4], [9, 12], [0, 3]]));
    assert_eq!(desk.model.calls(), 3);
}

/// The picture of a page, as a scanner would give it.
fn scan(text: &str) -> Vec<u8> {
    let document = Reader::default().draw_pages().read("a.pdf", pdf(&[text]).into_bytes()).unwrap();
    document.page_pictures()[0].bytes().to_vec()
}

#[test]
fn a_value_in_a_pdf_has_its_page_and_box() {
    let desk = Desk::new();
    desk.write("a.pdf", pdf(&["A cover.", "Ada is 36."]));
    let field = desk.extract("a.pdf").expect(0, "").rows()[0]["fields"][0].clone();
    let [left, top, right, bottom] = [0, 1, 2, 3].map(|edge| field["place"]["box"][edge].as_f64().unwrap());
    assert_eq!((&field["quote"], &field["place"]["page"]), (&json!("Ada"), &json!(2)));
    assert!((left * 595.0 - 72.0).abs() < 2.0 && right > left && (top..bottom).contains(&(118.0 / 842.0)), "{field}");
    assert!(desk.run("text a.pdf").expect(0, "").out.contains("Ada is 36."));
}

#[test]
fn without_ocr_a_scan_goes_as_a_picture_and_its_fields_are_unchecked() {
    let desk = Desk::new();
    desk.write("photo.JPG", scan("Ada is 36."));
    desk.write(
        "schema.json",
        SCHEMA.replace(r#""string""#, r#""string", "x-grounded": "or_none""#).replace(r#""name", "age""#, r#""age""#),
    );
    let row = Running::of(desk.command("extract --schema schema.json photo.JPG").env("PATH", ""))
        .end()
        .expect(0, "1 to review")
        .rows()
        .remove(0);
    assert_eq!(row["value"]["name"], "Pictured");
    assert_eq!(column(row["fields"].as_array().unwrap(), "/doubts"), json!([["unchecked"], ["unchecked"]]));
    assert!(json!(desk.model.requests()).to_string().contains("data:image/jpeg;base64,"));
}

#[test]
#[ignore = "needs Tesseract"]
fn with_ocr_a_scan_has_words_with_places() {
    let document = Reader::default().read("a.jpg", scan("The amount is 36 pounds.")).unwrap();
    let start = document.text().find("amount").unwrap();
    assert!((0.14..0.18).contains(&document.place(start..start + 6).unwrap().left()));
}

#[test]
fn rows_as_people_save_them_give_the_clean_result() {
    let desk = Desk::new();
    let clean = "id,text\n1,\"Hello,\nZoë is 34.\"\n2,Jon is 51.\n";
    desk.write("clean.csv", clean);
    let expected = desk.extract("clean.csv").expect(0, "").rows();
    assert_eq!(column(&expected, "/value"), json!([{"name": "Zoë", "age": 34}, {"name": "Jon", "age": 51}]));
    let lines =
        "\u{feff}{\"ID\": 1, \"Text\": \"Hello,\\nZoë is 34.\"}\r\n\r\n{\"text\": \"Jon is 51.\", \"id\": \"2\"}";
    let files: [(&str, Vec<u8>); 8] = [
        ("windows.csv", format!("\u{feff}{}", clean.replace('\n', "\r\n")).into()),
        ("semicolons.CSV", "sep=;\nID; Text \n1;\"Hello,\nZoë is 34.\"\n;\n\n2;Jon is 51.".into()),
        ("titled.csv", "People,,\n,,\nnote,text,id\nx,\"Hello,\nZoë is 34.\",1\n,Jon is 51.,2\n,,\n".into()),
        ("tabs.tsv", utf16("id\ttext\n1\t\"Hello,\nZoë is 34.\"\n2\tJon is 51.\n")),
        ("old.csv --encoding windows-1252", b"id,text\n1,\"Hello,\nZo\xeb is 34.\"\n2,Jon is 51.\n".into()),
        ("named.csv --id-column key --column body", clean.replace("id,text", "key,body").into()),
        ("export.txt --format csv", clean.into()),
        ("windows.jsonl", lines.into()),
    ];
    for (words, bytes) in files {
        desk.write(words.split(' ').next().unwrap(), bytes);
        assert_eq!(desk.extract(words).expect(0, "").rows(), expected, "{words}");
    }
    assert_eq!(desk.pipe(lines, "extract --schema schema.json").rows(), expected);
}

#[test]
fn a_mistake_in_a_file_of_rows_is_named_before_any_call() {
    let desk = Desk::new();
    let files: [(&str, &[u8], &str); 8] = [
        ("a.csv", b"id,text\n1,A is 1.\n1,B is 2.\n", "a.csv: row 3: duplicate id \"1\""),
        ("a.csv", b"id,body\n1,A is 1.\n", "no column \"text\" among [\"id\", \"body\"]; name another with --column"),
        ("a.csv", b"text\nA is 1.\n", "or use --number-rows"),
        ("a.csv", b"id,text\n1,\"A is 1.\n2,B is 2.\n", "row 2: a quote is opened and never closed"),
        ("a.csv", b"id,text\n1,Zo\xeb is 1.\n", "--encoding"),
        ("a.csv", b"id,text\n", "the inputs hold no document"),
        (
            "a.jsonl",
            b"{\"id\": 1, \"text\": \"A is 1.\"}\n{\"id\": 2}\n",
            "a.jsonl: line 2: there is no column \"text\"",
        ),
        ("a.jsonl", b"[\n{\"id\": 1, \"text\": \"A is 1.\"}\n]\n", "line 1: expected one JSON object on each line"),
    ];
    for (name, bytes, message) in files {
        desk.write(name, bytes);
        desk.extract(name).expect(2, message);
    }
    desk.extract("absent.txt").expect(2, "absent.txt");
    assert_eq!(desk.model.calls(), 0);
}

#[test]
fn a_text_is_not_cut_at_a_comma_that_lacks_its_quotes() {
    let desk = Desk::new();
    desk.write("a.csv", "text\nMira is 34, or so she says\nJon is 51.\n");
    let rows = desk.extract("--number-rows a.csv").expect(1, "more cells than the header").rows();
    assert_eq!(column(&rows, "/id"), json!(["a.csv:1", "a.csv:2"]));
    assert_eq!(column(&rows, "/value/age"), json!([null, 51]));
}

#[test]
fn standard_input_is_one_document() {
    let rows = Desk::new().pipe("Hello.\r\nMira is 34.", "extract --schema schema.json -").expect(0, "").rows();
    assert_eq!((column(&rows, "/id"), column(&rows, "/fields/0/span")), (json!(["-"]), json!([[7, 11]])));
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let desk = Desk::new();
    File::create(desk.folder.path().join("huge.txt")).unwrap().set_len((256 << 20) + 1).unwrap();
    let rows = desk.extract("huge.txt").expect(1, "larger than the limit of 256 MiB").rows();
    assert_eq!(rows[0]["error"]["kind"], "input_too_large");
}

#[test]
fn the_runs_own_files_are_no_inputs() {
    let desk = Desk::new();
    desk.write("a.txt", "Mira is 34.");
    for _ in 0..2 {
        desk.extract("--out rows.csv --review page.html --cache cache --ledger ledger.jsonl .").expect(0, "1 of 1");
    }
}
