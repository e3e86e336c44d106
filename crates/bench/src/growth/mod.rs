//! Every command on generated inputs of three sizes, to find what is slow to start or grows faster than its job.

mod case;
mod library;
mod template;

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use kindred::Budget;

use crate::measure::{Timer, own_cpu_seconds};
use crate::table::{Cell, Table};
use crate::{Bench, Result};
use case::{Case, Job};

const MOST_SECONDS_WHEN_SMALL: f64 = 0.05;
/// Larger inputs miss the caches more often, which may cost this factor.
const SLACK: f64 = 2.5;
/// Below this, growth is lost in the cost of starting.
const NOTICEABLE_SECONDS: f64 = 0.1;

#[derive(Clone, Copy)]
enum Outcome {
    Seconds(f64),
    Late,
    /// Refused or crashed, so its time says nothing.
    Failed,
}

pub fn run(bench: &Bench) -> Result<()> {
    let mut table = Table::new(&["Input", "Usual size", "Job", "Small s", "Usual s", "Tenfold s", "Growth", "Fault"]);
    let (mut jobs, mut faulty) = (0, 0);
    for path in case_files()? {
        let text = fs::read_to_string(path)?;
        for case in case::parse(&text)?.iter().filter(|case| bench.wants(case.name)) {
            let folders = case.sizes.iter().map(|&size| write(case, size)).collect::<Result<Vec<_>>>()?;
            for job in &case.jobs {
                let mut outcomes = [Outcome::Late; 3];
                for (index, folder) in folders.iter().enumerate() {
                    outcomes[index] = time(bench, job, case.sizes[index], folder.path())?;
                    if matches!(outcomes[index], Outcome::Late) {
                        break;
                    }
                }
                let seconds = outcomes.map(|it| if let Outcome::Seconds(seconds) = it { Some(seconds) } else { None });
                let growth = seconds[1].zip(seconds[2]).map(|(usual, large)| large / usual);
                let figures = seconds.into_iter().chain([growth]).map(|it| it.map_or(Cell::Missing, Cell::Number));
                let fault = fault(outcomes, job.degree);
                let heading = [Cell::text(case.name), Cell::text(case.sizes[1]), Cell::text(format!("`{}`", job.line))];
                table.row(heading.into_iter().chain(figures).chain([Cell::text(fault.unwrap_or_default())]));
                (jobs, faulty) = (jobs + 1, faulty + u32::from(fault.is_some()));
            }
        }
    }
    table.finish();
    println!("{faulty} of {jobs} jobs have a fault.\n");
    Ok(())
}

fn case_files() -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("growth"))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn write(case: &Case, size: u64) -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    for (name, template) in &case.files {
        fs::write(folder.path().join(name), template::fill(template, size)?)?;
    }
    Ok(folder)
}

/// Jobs are timed and limited by the processor time that they use, which a busy machine changes little.
fn time(bench: &Bench, job: &Job, size: u64, folder: &Path) -> Result<Outcome> {
    let line = template::fill(job.line, size)?;
    let (line, output) = line.rsplit_once(" > ").filter(|it| !it.1.contains('\'')).unwrap_or((&line, "stdout"));
    let (words, timeout) = (case::words(line), Duration::from_secs(10 * bench.timeout));
    if job.is_call {
        let [name, file] = words[..] else { return Err(format!("`{line}` is no call").into()) };
        let (budget, started) = (Budget::default().with_time(timeout), own_cpu_seconds());
        return Ok(match library::call(name, &folder.join(file), &budget) {
            _ if budget.check().is_err() => Outcome::Late,
            Ok(()) => Outcome::Seconds(own_cpu_seconds() - started),
            Err(_) => Outcome::Failed,
        });
    }
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!(r#"ulimit -t {}; exec "$KINDRED" "$@" --threads 1"#, bench.timeout)).arg("sh");
    command.args(words).env("KINDRED", bench.kindred()?.get_program()).current_dir(folder);
    let run = Timer { timeout, ..bench.timer() }.best(&mut command)?;
    let Some(run) = run.filter(|run| run.status.signal() != Some(libc::SIGKILL)) else { return Ok(Outcome::Late) };
    fs::write(folder.join(output), run.stdout)?;
    Ok(if matches!(run.status.code(), Some(0 | 1 | 3)) { Outcome::Seconds(run.cpu_seconds) } else { Outcome::Failed })
}

fn fault(outcomes: [Outcome; 3], degree: i32) -> Option<&'static str> {
    let [Outcome::Seconds(small), Outcome::Seconds(usual), Outcome::Seconds(large)] = outcomes else {
        return Some(if outcomes.iter().any(|it| matches!(it, Outcome::Failed)) { "fails" } else { "does not end" });
    };
    if small > MOST_SECONDS_WHEN_SMALL {
        return Some("slow to start");
    }
    (large > NOTICEABLE_SECONDS && large > usual * 10f64.powi(degree) * SLACK).then_some("outgrows its job")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growth_is_judged_by_the_job() {
        let judge = |seconds: [f64; 3], degree| fault(seconds.map(Outcome::Seconds), degree);
        assert_eq!([judge([0.01, 0.1, 1.5], 1), judge([0.01, 0.1, 9.0], 2)], [None; 2]);
        assert_eq!(judge([0.01, 0.1, 9.0], 1), Some("outgrows its job"));
        assert_eq!(judge([0.06, 0.1, 0.1], 1), Some("slow to start"));
    }

    #[test]
    fn every_case_can_be_written() {
        for path in case_files().unwrap() {
            for case in case::parse(&fs::read_to_string(path).unwrap()).unwrap() {
                assert!(!case.jobs.is_empty() && write(&case, case.sizes[0]).is_ok(), "{}", case.name);
            }
        }
    }
}
