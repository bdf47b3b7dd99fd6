//! Metrics, tables and users' text, as people read them.

use comfy_table::{CellAlignment, presets};
use textwrap::core::display_width;

use crate::metrics::{Measure, Metric, Unit};
use crate::numbers::percentage;
pub use crate::numbers::{count, number, percent, seconds};

/// A metric's value with its unit, or a dash if it has none.
pub fn metric(metric: Metric, value: Option<f64>) -> String {
    let show = match metric.unit {
        Unit::Seconds => seconds,
        Unit::Percent => percentage,
        _ => number,
    };
    value.map_or_else(|| "-".to_owned(), show)
}

/// As [`metric`], with a time marked as a lower bound if the runs were cut short.
pub fn metric_or_bound(of: Metric, value: Option<f64>, cut_short: bool) -> String {
    let is_bound = cut_short && of.is_time() && value.is_some_and(f64::is_finite);
    format!("{}{}", if is_bound { "≥" } else { "" }, metric(of, value))
}

/// A metric's name with its unit.
pub fn axis_title(measure: &Measure) -> String {
    measure.label() + if measure.metric.is_time() { " (s)" } else { "" }
}

/// Users' text on one line, without what [`is_control`] finds.
pub fn plain(text: &str) -> String {
    text.replace(is_control, " ")
}

/// Whether a terminal obeys the character, XML forbids it, or it reorders the text around it.
pub fn is_control(c: char) -> bool {
    let is_bidi = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    c.is_control() || is_bidi || matches!(c, '\u{fffe}' | '\u{ffff}')
}

/// Users' text for a CSV cell, which a spreadsheet will not take for a formula.
pub fn cell(text: &str) -> String {
    let text = plain(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

/// Users' text as one word of a command, in a form that sh, PowerShell and cmd all read if there is one.
pub fn shell_word(text: &str) -> String {
    let is_bare = |c: char| c.is_alphanumeric() || "-_./:=+".contains(c);
    let is_active = |c: char| c.is_control() || "\"$`“”„".contains(c);
    let only_windows_keeps = text.contains('!') || text.contains(r"\\");
    if !text.is_empty() && !text.starts_with('=') && text.chars().all(is_bare) {
        text.to_owned()
    } else if !text.contains(is_active)
        && !text.ends_with('\\')
        && (cfg!(windows) || !only_windows_keeps)
    {
        format!("\"{text}\"")
    } else if cfg!(windows) {
        format!("'{}'", text.replace('\'', "''"))
    } else {
        shlex::Quoter::new()
            .allow_nul(true)
            .quote(text)
            .expect("only a NUL is refused")
            .into_owned()
    }
}

pub fn shell_command(words: &[impl AsRef<str>]) -> String {
    words.iter().map(|word| shell_word(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// A number for a CSV cell, in full; empty if there is none.
pub fn exact(value: Option<f64>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// The stretches of a sentence, of which every second is code. A name in “quotes” stays as it is, and so
/// does a sentence whose backticks do not pair around whole words, since some are then in a user's name.
pub fn stretches(sentence: &str) -> Vec<&str> {
    let mut is_quoted = false;
    let is_edge = |c: char| {
        is_quoted = c == '“' || is_quoted && c != '”';
        c == '`' && !is_quoted
    };
    let stretches: Vec<&str> = sentence.split(is_edge).collect();
    let ends_a_word = |after: &&str| !after.starts_with(char::is_alphanumeric);
    let is_marked_up =
        stretches.len() % 2 == 1 && stretches.iter().skip(2).step_by(2).all(ends_a_word);
    if is_marked_up { stretches } else { vec![sentence] }
}

/// Text in rows, each with its label first.
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: Vec<Vec<String>>,
    ) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows }
    }

    pub fn for_terminal(&self, width: usize) -> String {
        table(&self.header, &self.rows, width)
    }
}

/// A table for a terminal `width` columns wide: labels on the left, and numbers to the right.
/// Columns that do not fit follow below, with the labels again, so that no number is broken.
pub fn table(header: &[impl AsRef<str>], rows: &[Vec<String>], width: usize) -> String {
    let header = header.iter().map(|text| plain(text.as_ref())).collect();
    let rows = rows.iter().map(|row| row.iter().map(|text| plain(text)).collect());
    let rows: Vec<Vec<String>> = std::iter::once(header).chain(rows).collect();
    let part = |columns: &[usize]| {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).add_rows(
            rows.iter().map(|row| {
                columns.iter().map(|column| row.get(*column).cloned().unwrap_or_default())
            }),
        );
        table.column_iter_mut().skip(1).for_each(|c| c.set_cell_alignment(CellAlignment::Right));
        table.trim_fmt()
    };
    let fits = |columns: &[usize]| part(columns).lines().all(|line| display_width(line) <= width);
    let (mut parts, mut columns) = (Vec::new(), vec![0]);
    for column in 1..rows[0].len() {
        if columns.len() > 1 && !fits(&[&columns[..], &[column]].concat()) {
            parts.push(part(&std::mem::replace(&mut columns, vec![0])));
        }
        columns.push(column);
    }
    parts.push(part(&columns));
    parts.join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits_and_times_find_their_unit() {
        let numbers = [0.0, 0.012_34, 2.5, 99.96, -1234.4, 1e7].map(number);
        assert_eq!(numbers, ["0", "0.0123", "2.5", "100", "-1,234", "10,000,000"]);
        assert_eq!([0.0, 0.000_25, 0.999_9, 103.2].map(seconds), ["0 s", "250 us", "1 s", "103 s"]);
    }

    #[test]
    fn a_share_is_never_rounded_to_all_or_none() {
        let shares = [0.0, 8.0 / 20_000.0, 0.891, 1.0 - 8.0 / 20_000.0, 0.999_999, 1.0];
        assert_eq!(shares.map(percent), ["0%", "0.04%", "89.1%", "99.96%", "99.9999%", "100%"]);
    }

    #[test]
    fn a_narrow_table_moves_columns_down_and_breaks_no_number() {
        let rows = [["java", "2,013", "201 ms"].map(String::from).to_vec()];
        let narrow = table(&["", "threads", "p99"], &rows, 20);
        let lines: Vec<&str> = narrow.lines().map(str::trim).collect();
        assert_eq!(lines, ["threads", "java    2,013", "", "p99", "java  201 ms"]);
    }

    #[test]
    fn a_word_is_quoted_for_every_shell_where_it_can_be() {
        let words = ["pool.min_threads=31", "p99<1s", "a={ b = 'c' }", r"my results\s.toml", "$x"];
        let line = r#"pool.min_threads=31 "p99<1s" "a={ b = 'c' }" "my results\s.toml" '$x'"#;
        assert_eq!(shell_command(&words), line);
        assert_eq!(shlex::split(line).unwrap(), words);
    }

    #[test]
    fn a_formula_stays_text() {
        assert_eq!(["=1+1", "\t@x", "api"].map(cell), ["'=1+1", "' @x", "api"]);
    }
}
