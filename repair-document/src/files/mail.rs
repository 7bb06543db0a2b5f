//! An e-mail: its main headers, its body, and then each attachment.

use std::io;
use std::path::Path;

use mail_parser::{Addr, Address, Message, MessageParser, MessagePart, MimeHeaders, PartType};

use super::draft::Draft;
use super::kind::Kind;
use super::{html, limits, picture, reader, unreadable};
use crate::text::with_plain_line_ends;

pub(super) fn add(draft: &mut Draft<'_>, bytes: &[u8]) -> io::Result<()> {
    add_message(draft, &parse(bytes)?, 0)
}

fn parse(bytes: &[u8]) -> io::Result<Message<'_>> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    MessageParser::default().parse(bytes).ok_or_else(|| unreadable("it is no e-mail, or is damaged"))
}

fn add_message(draft: &mut Draft<'_>, message: &Message<'_>, depth: usize) -> io::Result<()> {
    draft.attachments += message.attachment_count();
    if draft.attachments > limits::ATTACHMENTS {
        return Err(limits::exceeded(format_args!(
            "it has more than the limit of {} attachments",
            limits::ATTACHMENTS
        )));
    }
    if depth > limits::MAIL_DEPTH {
        return Err(limits::exceeded(format_args!(
            "it is forwarded more than the limit of {} times",
            limits::MAIL_DEPTH
        )));
    }
    if message.parts.iter().any(|part| part.is_encoding_problem) {
        draft.warn("a part of the e-mail is damaged, and may not have been read in full");
    }
    draft.add_block(&headers_of(message))?;
    // Where a body comes in both forms, only its HTML keeps the tables.
    for part in message.html_bodies() {
        match &part.body {
            PartType::Html(source) => draft.add_block(&html::text_of(source)?)?,
            PartType::Text(text) => draft.add_block(&with_plain_line_ends(text))?,
            _ => {}
        }
    }
    for part in message.attachments().filter(|part| !is_signature(part)) {
        let name = part.attachment_name().unwrap_or("without a name");
        match add_attachment(draft, part, name, depth) {
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => return Err(error),
            Err(error) => draft.warn(format!("the attachment {name:?} was not read: {error}")),
            Ok(()) => {}
        }
    }
    Ok(())
}

fn add_attachment(draft: &mut Draft<'_>, part: &MessagePart<'_>, name: &str, depth: usize) -> io::Result<()> {
    let is_picture = part.content_type().is_some_and(|kind| kind.ctype().eq_ignore_ascii_case("image"));
    let is_in_body = part.content_id().is_some() && !part.content_disposition().is_some_and(|it| it.is_attachment());
    if is_picture && is_in_body {
        picture::add_if_page(draft, part.contents());
        return Ok(());
    }
    draft.add_block(&format!("Attachment: {name}"))?;
    match &part.body {
        PartType::Message(message) => add_message(draft, message, depth + 1),
        PartType::Html(source) => draft.add_block(&html::text_of(source)?),
        PartType::Text(text) => draft.add_block(&with_plain_line_ends(text)),
        _ => match Kind::of(Path::new(name), part.contents())? {
            Kind::Mail => add_message(draft, &parse(part.contents())?, depth + 1),
            kind => reader::add(draft, kind, part.contents().to_vec()),
        },
    }
}

fn is_signature(part: &MessagePart<'_>) -> bool {
    part.content_type().and_then(|kind| kind.subtype()).is_some_and(|subtype| subtype.ends_with("-signature"))
}

fn headers_of(message: &Message<'_>) -> String {
    let person = |person: &Addr<'_>| match (person.name(), person.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().to_owned(),
    };
    let people = |address: &Address<'_>| address.iter().map(person).collect::<Vec<_>>().join(", ");
    let headers = [
        ("From", message.from().map(people)),
        ("To", message.to().map(people)),
        ("Cc", message.cc().map(people)),
        ("Date", message.date().map(|date| date.to_rfc3339())),
        ("Subject", message.subject().map(str::to_owned)),
    ];
    headers.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}\n", value?))).collect()
}
