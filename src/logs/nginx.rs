//! nginx's access log. It has no header, so fields are known by their shape or their label.

use super::records::TextFile;
use super::requests::Collector;
use super::skipped::Flaw;
use crate::diagnostic::Result;

const DURATION_LABELS: [&str; 2] = ["rt", "request_time"];

pub fn read(file: TextFile<'_>, log: &mut Collector<'_>) -> Result<()> {
    let mut lines = file.into_lines();
    log.duration_name =
        "$request_time (`rt=`, `request_time=`, or else the first number with three decimals)"
            .to_owned();
    while lines.advance()? {
        match time_and_duration(lines.text()) {
            Some((time, duration)) => log.add(lines.line, "", time, duration)?,
            None => log.skip(lines.line, Flaw::new("no time", lines.text()))?,
        }
    }
    Ok(())
}

fn time_and_duration(line: &str) -> Option<(&str, &str)> {
    let (mut date, mut msec, mut labelled, mut bare) = (None, None, None, None);
    let mut rest = line;
    while let Some((label, value)) = next_field(&mut rest) {
        if DURATION_LABELS.contains(&label) {
            labelled = labelled.or(Some(value));
        } else if value.starts_with(|c: char| c.is_ascii_digit()) {
            match whole_digits(value) {
                Some(10) => msec = msec.or(Some(value)),
                Some(_) if label.is_empty() => bare = bare.or(Some(value)),
                None if date.is_none() && is_date(value) => date = Some(value),
                _ => {}
            }
        }
    }
    Some((msec.or(date)?, labelled.or(bare).unwrap_or_default()))
}

/// Takes `value`, `"value"` or `[value]`, perhaps behind `label=`.
fn next_field<'a>(rest: &mut &'a str) -> Option<(&'a str, &'a str)> {
    let mut text = rest.trim_ascii_start();
    let mut label = "";
    let length = text.bytes().position(|byte| !byte.is_ascii_alphabetic() && byte != b'_');
    if let Some(length) = length.filter(|length| text.as_bytes()[*length] == b'=') {
        (label, text) = (&text[..length], &text[length + 1..]);
    }
    let value;
    (value, *rest) = match text.as_bytes().first()? {
        b'"' => text[1..].split_once('"')?,
        b'[' => text[1..].split_once(']')?,
        _ => text.split_at(text.bytes().position(|byte| byte <= b' ').unwrap_or(text.len()).max(1)),
    };
    Some((label, value.trim_end_matches(',')))
}

/// The length of the whole part of a number with three decimals, as nginx writes seconds.
fn whole_digits(value: &str) -> Option<usize> {
    let (whole, fraction) = value.as_bytes().split_at(value.len().checked_sub(4)?);
    let is_digits = |bytes: &[u8]| bytes.iter().all(u8::is_ascii_digit);
    (fraction[0] == b'.' && is_digits(whole) && is_digits(&fraction[1..])).then_some(whole.len())
}

/// Whether a value has the colons of `14/Mar/2025:09:30:00` or `2025-03-14T09:30:00`.
fn is_date(value: &str) -> bool {
    let at = |index: usize, byte| value.as_bytes().get(index) == Some(&byte);
    (at(2, b'/') && at(14, b':')) || (at(4, b'-') && at(13, b':'))
}
