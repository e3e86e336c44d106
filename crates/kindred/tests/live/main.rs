//! Testing running systems, models with unbounded data, and abstractness.

mod abstractness;
mod bad_systems;
mod commands;
mod hidden;
#[path = "../program/mod.rs"]
mod program;
mod protocol;
mod random;
mod readers;
mod yielding;

use program::Desk;

/// The command that plays a model as a system.
fn playing(model: &str) -> String {
    format!("'\"{}\" simulate --serve {model}'", env!("CARGO_BIN_EXE_kindred"))
}

/// `covered` and `total`.
fn transitions(report: &serde_json::Value) -> [u64; 2] {
    ["covered", "total"].map(|key| report["transitions"][key].as_u64().unwrap())
}

const ECHO: &str = "
    input say(n: int)
    output said(n: int)
    machine Echo {
        var last: int
        state Idle { on say(n) { last = n } -> Busy }
        state Busy { emit said(last) -> Idle }
    }";

impl Desk {
    /// Whether the process whose id a script has written to this file still runs. One that only awaits its parent does not.
    fn still_runs(&self, file: &str) -> bool {
        let is_running = || {
            let state = self.shell(&format!("ps -o stat= -p {}", self.get(file).trim()));
            !state.trim().is_empty() && !state.trim().starts_with('Z')
        };
        (0..200).all(|_| is_running() && (std::thread::sleep(std::time::Duration::from_millis(25)), true).1)
    }

    /// Starts the program, and sends it a signal once the file is there.
    fn interrupt(&self, line: &str, file: &str, signal: &str) -> String {
        self.shell(&format!(
            "python3 -c 'import os, signal, sys; signal.signal(2, signal.SIG_DFL); os.execvp(\"kindred\", sys.argv[1:])' \
             kindred {line} & while [ ! -s {file} ] && kill -0 $!; do sleep 0.05; done; kill -{signal} $!; wait $!; echo status $?"
        ))
    }
}
