//! The text that a web page shows.

use std::io;

use html5ever::tendril::TendrilSink;
use scraper::node::Element;
use scraper::{ElementRef, Html, HtmlTreeSink, Node};

use super::limits;
use super::table::{self, Cell};
use crate::text::{self, Encoding};

/// A page declares its encoding near its start.
const HEAD_BYTES: usize = 4096;
const CHUNK_BYTES: usize = 4096;
const UNSEEN: [&str; 8] = ["script", "style", "template", "noscript", "svg", "datalist", "iframe", "object"];
const BLOCKS: [&str; 28] = [
    "address",
    "article",
    "aside",
    "blockquote",
    "caption",
    "dd",
    "details",
    "div",
    "dt",
    "fieldset",
    "figcaption",
    "footer",
    "form",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "header",
    "hr",
    "legend",
    "li",
    "nav",
    "p",
    "pre",
    "section",
    "title",
];

/// A page that was saved again as UTF-8 often still declares its old encoding, and other text is hardly ever valid UTF-8.
pub(super) fn decoded(bytes: &[u8], fallback: Option<&'static Encoding>) -> io::Result<String> {
    let is_utf8 = !bytes.is_ascii() && str::from_utf8(bytes).is_ok();
    text::read(bytes, if is_utf8 { None } else { declared_encoding(bytes).or(fallback) })
}

fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = Html::parse_document(&String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]));
    let label_in = |meta: &Element| match meta.attr("charset") {
        Some(label) => Some(label.to_owned()),
        None => {
            Some(meta.attr("content")?.to_ascii_lowercase().split_once("charset=")?.1.replace(['"', '\'', ';'], ""))
        }
    };
    let mut metas = head.tree.values().filter_map(Node::as_element).filter(|element| element.name() == "meta");
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    metas.find_map(|meta| Encoding::for_label(label_in(meta)?.as_bytes())).map(Encoding::output_encoding)
}

pub(super) fn text_of(source: &str) -> io::Result<String> {
    let mut text = String::new();
    write(parse(source)?.root_element(), false, &mut text);
    Ok(text)
}

/// In pieces, since the parser's time grows with the square of the depth.
fn parse(source: &str) -> io::Result<Html> {
    if source.len() > limits::HTML_BYTES {
        let limit = limits::HTML_BYTES >> 20;
        return Err(limits::exceeded(format_args!("it is larger than the limit of {limit} MiB for a web page")));
    }
    let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    let mut rest = source;
    while !rest.is_empty() {
        let (chunk, after) = rest.split_at(rest.floor_char_boundary(CHUNK_BYTES));
        parser.process(chunk.into());
        rest = after;
        let page = parser.tokenizer.sink.sink.0.borrow();
        if page.tree.nodes().next_back().is_some_and(|last| last.ancestors().count() > limits::HTML_DEPTH) {
            let limit = limits::HTML_DEPTH;
            return Err(limits::exceeded(format_args!("its elements are nested deeper than the limit of {limit}")));
        }
    }
    Ok(parser.finish())
}

fn write(element: ElementRef<'_>, keeps_spaces: bool, text: &mut String) {
    let tag = element.value();
    if is_unseen(tag) {
        return;
    }
    let is_block = BLOCKS.contains(&tag.name());
    if is_block {
        end_line(text);
    }
    match tag.name() {
        "br" => text.push('\n'),
        "table" => write_table(element, text),
        "input" => write_words(&format!(" {} ", shown_input(tag)), text),
        "img" => write_words(&format!(" {} ", tag.attr("alt").unwrap_or_default()), text),
        "select" => {
            let options = || element.descendent_elements().filter(|inner| inner.value().name() == "option");
            let chosen = options().find(|option| option.attr("selected").is_some()).or_else(|| options().next());
            write_words(&format!(" {} ", chosen.iter().flat_map(ElementRef::text).collect::<String>()), text);
        }
        name => {
            // A footnote's mark is no further digit.
            if matches!(name, "sup" | "sub") && text.ends_with(char::is_numeric) {
                text.push(' ');
            }
            write_children(element, keeps_spaces || matches!(name, "pre" | "textarea"), text);
        }
    }
    if is_block {
        end_line(text);
    }
}

fn write_children(element: ElementRef<'_>, keeps_spaces: bool, text: &mut String) {
    let mut follows_element = false;
    for child in element.children() {
        match (child.value(), ElementRef::wrap(child)) {
            (Node::Text(words), _) if keeps_spaces => text.push_str(words),
            (Node::Text(words), _) => write_words(words, text),
            (_, Some(inner)) => {
                // Style sheets often set two such elements apart, as the cells of a row.
                let joins_figures = follows_element
                    && text.ends_with(char::is_numeric)
                    && inner.text().next().is_some_and(|next| next.starts_with(char::is_numeric));
                if joins_figures && inner.attr("class").is_some() {
                    text.push(' ');
                }
                write(inner, keeps_spaces, text);
            }
            _ => {}
        }
        follows_element = child.value().is_element();
    }
}

fn write_table(element: ElementRef<'_>, text: &mut String) {
    let is_shown =
        |inner: &ElementRef<'_>, names: &[&str]| names.contains(&inner.value().name()) && !is_unseen(inner.value());
    let cell_of = |cell: ElementRef<'_>| {
        let span = |name| cell.attr(name).and_then(|count| count.trim().parse().ok()).unwrap_or(1);
        let mut text = String::new();
        write_children(cell, false, &mut text);
        Cell { text, columns: span("colspan"), rows: span("rowspan") }
    };
    let mut rows = Vec::new();
    for part in element.child_elements() {
        if is_shown(&part, &["caption"]) {
            write(part, false, text);
        } else if is_shown(&part, &["thead", "tbody", "tfoot"]) {
            for row in part.child_elements().filter(|row| is_shown(row, &["tr"])) {
                rows.push(row.child_elements().filter(|cell| is_shown(cell, &["td", "th"])).map(cell_of).collect());
            }
        }
    }
    end_line(text);
    text.push('\n');
    text.push_str(&table::text_of(rows));
    text.push_str("\n\n");
}

fn is_unseen(tag: &Element) -> bool {
    let style = tag.attr("style").unwrap_or_default().replace(' ', "").to_ascii_lowercase();
    UNSEEN.contains(&tag.name()) || tag.attr("hidden").is_some() || style.contains("display:none")
}

fn shown_input(input: &Element) -> &str {
    match input.attr("type").unwrap_or_default().to_ascii_lowercase().as_str() {
        "checkbox" | "radio" if input.attr("checked").is_some() => "[x]",
        "checkbox" | "radio" => "[ ]",
        "hidden" | "password" => "",
        _ => input.attr("value").unwrap_or_default(),
    }
}

/// With one space for each run of white space, and none at a line's start.
fn write_words(words: &str, text: &mut String) {
    for c in words.chars() {
        if !c.is_ascii_whitespace() {
            text.push(c);
        } else if !text.is_empty() && !text.ends_with([' ', '\n']) {
            text.push(' ');
        }
    }
}

fn end_line(text: &mut String) {
    text.truncate(text.trim_end_matches(' ').len());
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}
