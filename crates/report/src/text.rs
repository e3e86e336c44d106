//! Styles and wording that all text output shares. The stream drops the styles unless it is a terminal.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

pub const HEADING: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const UNSURE: Style = AnsiColor::Yellow.on_default().bold();

/// "1 product", "2 products".
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// The user's text, cut to `most` characters, with nothing in it that a terminal would obey.
pub fn printable(text: &str, most: usize) -> String {
    let mut chars = text.chars();
    let is_harmless = |each: char| !each.is_control() || each == '\t' || each == '\n';
    let mut shown: String = chars.by_ref().take(most).map(|it| if is_harmless(it) { it } else { '\u{fffd}' }).collect();
    if chars.next().is_some() {
        shown.push_str("...");
    }
    shown
}
