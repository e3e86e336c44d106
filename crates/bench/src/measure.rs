//! Time and peak memory of whole processes.

use std::io::{self, Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::Result;

/// A run that takes this long is not repeated: noise is a small part of it.
const LONG_ENOUGH: f64 = 4.0;

#[derive(Clone, Debug)]
pub struct Run {
    pub seconds: f64,
    /// Of all threads, in the program and in the kernel.
    pub cpu_seconds: f64,
    pub megabytes: f64,
    pub status: ExitStatus,
    pub stdout: String,
}

impl Run {
    /// The last line of the output, as JSON.
    pub fn json(&self) -> Result<serde_json::Value> {
        Ok(serde_json::from_str(self.stdout.lines().last().unwrap_or_default())?)
    }
}

#[derive(Clone, Copy)]
pub struct Timer {
    pub runs: u32,
    pub timeout: Duration,
}

impl Timer {
    /// The fastest of a few runs, or `None` if the command does not end in time. The caller checks the output.
    pub fn best(self, command: &mut Command) -> Result<Option<Run>> {
        let Some(mut best) = self.once(command)? else { return Ok(None) };
        for _ in 1..if best.seconds < LONG_ENOUGH { self.runs } else { 1 } {
            best = self.once(command)?.filter(|run| run.seconds < best.seconds).unwrap_or(best);
        }
        Ok(Some(best))
    }

    pub fn once(self, command: &mut Command) -> Result<Option<Run>> {
        let mut output = tempfile::tempfile()?;
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(Stdio::null());
        let started = Instant::now();
        let child = command.spawn().map_err(|error| format!("cannot run {command:?}: {error}"))?.id() as libc::pid_t;
        let (done, watch) = mpsc::channel::<()>();
        let watchdog = std::thread::spawn(move || {
            let is_late = watch.recv_timeout(self.timeout) == Err(RecvTimeoutError::Timeout);
            // SAFETY: `kill` takes no pointer.
            is_late && unsafe { libc::kill(child, libc::SIGKILL) } == 0
        });
        // SAFETY: `rusage` is plain numbers, for which zero is valid.
        let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
        let mut status = 0;
        // SAFETY: `status` and `usage` outlive the call.
        if unsafe { libc::wait4(child, &mut status, 0, &mut usage) } != child {
            return Err(io::Error::last_os_error().into());
        }
        let seconds = started.elapsed().as_secs_f64();
        drop(done);
        if watchdog.join().unwrap_or(true) {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        output.rewind()?;
        output.read_to_end(&mut bytes)?;
        // Linux counts in KiB, and macOS in bytes.
        let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
        let megabytes = usage.ru_maxrss as f64 * unit / 1e6;
        let (status, stdout) = (ExitStatus::from_raw(status), String::from_utf8_lossy(&bytes).into_owned());
        Ok(Some(Run { seconds, cpu_seconds: cpu_seconds(&usage), megabytes, status, stdout }))
    }
}

fn cpu_seconds(usage: &libc::rusage) -> f64 {
    [usage.ru_utime, usage.ru_stime].iter().map(|it| it.tv_sec as f64 + it.tv_usec as f64 / 1e6).sum()
}

/// The processor time that this process has used so far.
pub fn own_cpu_seconds() -> f64 {
    // SAFETY: `rusage` is plain numbers, for which zero is valid, and it outlives the call.
    cpu_seconds(&unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    })
}

/// Whether `probe` succeeds. If not, says that the peer is missing.
pub fn is_installed(peer: &str, probe: &mut Command) -> bool {
    let found = probe.output().is_ok_and(|output| output.status.success());
    if !found {
        println!("{peer} is not installed, so there is no ratio.\n");
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_is_kept_and_a_late_process_is_ended() {
        let timer = |timeout| Timer { runs: 2, timeout };
        let run = timer(Duration::from_secs(60)).best(Command::new("echo").arg("[1]")).unwrap().unwrap();
        assert!(run.json().unwrap()[0] == 1 && run.megabytes > 0.0);
        assert!(timer(Duration::from_millis(20)).best(Command::new("sleep").arg("60")).unwrap().is_none());
    }
}
