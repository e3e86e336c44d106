//! The files that a command can write beside what it prints: a page for people, and reports for CI servers.

use std::path::PathBuf;
use std::sync::Mutex;

use clap::{ArgMatches, Args, Command, FromArgMatches};
use kindred::Diagnostic;
use kindred_pages::{Figure, Sheet, write_html, write_junit, write_sarif};

use super::{Context, Status};

/// The commands, at any depth, that give no findings.
const WITHOUT: [&str; 6] = ["explore", "simulate", "replay", "convert", "configure", "completions"];

#[derive(Args, Default)]
#[command(next_help_heading = "Reports", about = None, long_about = None)]
pub struct Outputs {
    /// Also write one page that works offline
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Also write JUnit XML, for a CI server
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write SARIF, for code scanning
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// They are written when the exit status is known.
    #[arg(skip)]
    sheets: Mutex<Vec<Sheet>>,
}

impl Outputs {
    pub fn add_to(command: Command) -> Command {
        match command {
            _ if command.has_subcommands() => command.mut_subcommands(Self::add_to),
            _ if WITHOUT.contains(&command.get_name()) => command,
            _ => {
                let about = command.get_about().cloned().unwrap_or_default();
                Self::augment_args(command).about(about)
            }
        }
    }

    pub fn of(matches: &ArgMatches) -> Self {
        match matches.subcommand() {
            Some((name, _)) if WITHOUT.contains(&name) => Self::default(),
            Some((_, own)) => Self::of(own),
            None => Self::from_arg_matches(matches).unwrap_or_default(),
        }
    }

    pub fn are_wanted(&self) -> bool {
        self.html.is_some() || self.junit.is_some() || self.sarif.is_some()
    }
}

pub fn is_svg(path: &std::path::Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"))
}

impl Context {
    /// The sheet is made only if a file was asked for.
    pub fn publish(&self, sheet: impl FnOnce() -> Sheet + Send) -> Result<(), Diagnostic> {
        if self.outputs.are_wanted() { self.publish_all(vec![kindred::with_deep_stack(sheet)]) } else { Ok(()) }
    }

    pub fn publish_all(&self, sheets: Vec<Sheet>) -> Result<(), Diagnostic> {
        self.protect_sources()?;
        *self.outputs.sheets.lock().expect("no holder panics") = sheets;
        Ok(())
    }

    /// Writes what was published.
    pub fn write_reports(&self, status: Status) -> Result<(), Diagnostic> {
        let Outputs { html, junit, sarif, sheets } = &self.outputs;
        let mut sheets = sheets.lock().expect("no holder panics");
        if status != Status::Fine {
            Sheet::account_for_status(&mut sheets, status == Status::Found);
        }
        for (path, write) in [html, junit, sarif].into_iter().zip([write_html, write_junit, write_sarif]) {
            let Some(path) = path.as_ref().filter(|_| !sheets.is_empty()) else { continue };
            self.write_file(path, |out| write(out, &sheets))?;
        }
        Ok(())
    }

    /// Of the file that the command has read first.
    pub fn first_path(&self) -> String {
        self.sources.paths().next().map_or_else(String::new, |path| path.to_string_lossy().into_owned())
    }

    pub fn draw(&self, figure: &Figure, path: &std::path::Path) -> Result<(), Diagnostic> {
        self.write_file(path, |out| out.write_all(figure.document(&self.first_path()).as_bytes()))
    }
}
