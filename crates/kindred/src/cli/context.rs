//! What a command runs in: its options, the texts read so far, the budget and the output streams.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use indicatif::ProgressBar;
use kindred::{Budget, Diagnostic, Error, FeatureModel, Formula, Sources, read_selection};
use kindred_pages::Sheet;
use kindred_report::{render_diagnostic, write_json};
use kindred_source::Progress;
use signal_hook::consts::SIGINT;

use super::files::Paths;
use super::status::{gave_up, written};
use super::{Options, Outcome, Outputs, Status};

/// A shorter run shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_millis(300);
/// What a shell reports for a program that Ctrl-C ended.
const INTERRUPTED: i32 = 128 + SIGINT;

pub struct Context {
    pub options: Options,
    pub outputs: Outputs,
    pub paths: Paths,
    pub sources: Sources,
    pub budget: Budget,
    progress: Option<ProgressBar>,
}

fn buffered<W: Write>(out: W) -> BufWriter<W> {
    BufWriter::with_capacity(1 << 16, out)
}

impl Context {
    pub fn new(options: Options, outputs: Outputs, paths: Paths) -> Context {
        let mut budget = Budget::default();
        if let Some(time) = options.time_limit {
            budget = budget.with_time(time);
        }
        if let Some(memory) = options.memory_limit {
            budget = budget.with_memory(memory.as_u64());
        }
        // The first Ctrl-C stops the work and reports. The second finds the flag set, and ends the program.
        signal_hook::flag::register_conditional_shutdown(SIGINT, INTERRUPTED, budget.interrupt_flag()).ok();
        signal_hook::flag::register(SIGINT, budget.interrupt_flag()).ok();
        let progress = io::stderr().is_terminal().then(ProgressBar::new_spinner);
        if let Some(line) = progress.clone() {
            let started = Instant::now();
            budget = budget.with_observer(move |Progress { unit, done, waiting }| {
                if started.elapsed() > PROGRESS_DELAY && !line.is_finished() {
                    let waiting = if waiting > 0 { format!(", {waiting} waiting") } else { String::new() };
                    line.set_message(format!("{done} {unit}{waiting}"));
                }
            });
        }
        Context { options, outputs, paths, sources: Sources::default(), budget, progress }
    }

    /// For a command that mostly waits for a line, which the first Ctrl-C would not end.
    pub fn quit_on_interrupt(&self) {
        signal_hook::flag::register_conditional_shutdown(SIGINT, INTERRUPTED, Arc::new(AtomicBool::new(true))).ok();
    }

    /// The formula of `--products`.
    pub fn selection(&mut self, model: &FeatureModel) -> Result<Option<Formula>, Diagnostic> {
        self.options.products.as_deref().map(|text| read_selection(&mut self.sources, text, model)).transpose()
    }

    /// Writes results to standard output, with styles only on a terminal.
    pub fn print(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Diagnostic> {
        self.end_progress();
        let stdout = io::stdout().lock();
        // JSON has no styles, and looking for them would cost more than writing it.
        let stream: Box<dyn Write> = match AutoStream::choice(&stdout) {
            _ if self.options.json => Box::new(stdout),
            // Without a buffer of its own, each piece between two styles would be a call to the system.
            ColorChoice::Never => Box::new(AutoStream::never(Box::new(buffered(stdout)) as Box<dyn Write>)),
            choice => Box::new(AutoStream::new(stdout, choice)),
        };
        let mut out = buffered(stream);
        written(write(&mut out).and_then(|()| out.flush()))
    }

    /// Writes an error or a warning to standard error.
    pub fn diagnose(&self, diagnostic: &Diagnostic) {
        self.remark(render_diagnostic(diagnostic, &self.sources).trim_end());
    }

    /// Writes a line to standard error. If that fails, there is nobody left to tell.
    pub fn remark(&self, text: &str) {
        let write = || writeln!(anstream::stderr(), "{text}").ok();
        self.progress.as_ref().map_or_else(write, |line| line.suspend(write));
    }

    /// Writes the reports, unless the input was bad.
    pub fn conclude(self, outcome: Outcome) -> Status {
        self.end_progress();
        let status = match outcome {
            Ok(status) => Ok(status),
            Err(error @ Error::Input(_)) => return self.report_failure(error),
            Err(error) => {
                let reason = error.to_string();
                let status = self.report_failure(error);
                self.publish(|| Sheet::of_refusal("No result", &self.first_path(), "the command", &reason))
                    .map(|()| status)
            }
        };
        status
            .and_then(|status| self.write_reports(status).map(|()| status))
            .unwrap_or_else(|error| self.report_failure(error.into()))
    }

    /// Reports a command that ended without a result.
    fn report_failure(&self, error: Error) -> Status {
        self.diagnose(&match &error {
            Error::Input(diagnostic) => diagnostic.clone(),
            Error::Stopped(limit) => gave_up(*limit),
            Error::Unverified(_) => Diagnostic::error(error.to_string()).help("please report this, with the input"),
        });
        if let Error::Input(_) = error {
            return Status::BadInput;
        }
        if self.options.json {
            self.print(|out| write_json(out, &serde_json::json!({ "stopped": error.to_string() }))).ok();
        }
        Status::Undecided
    }

    fn end_progress(&self) {
        self.progress.iter().for_each(ProgressBar::finish_and_clear);
    }
}
