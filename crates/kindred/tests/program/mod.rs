//! Running the program in a folder of its own.

// Each test file uses a part of this.
#![allow(dead_code)]

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

/// It starts with the vending machines of `examples/`.
pub struct Desk(tempfile::TempDir);

pub struct Output {
    pub out: String,
    pub err: String,
}

impl Desk {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.put("vending.pml", include_str!("../../../../examples/vending.pml"));
        desk.put("vending.tvl", include_str!("../../../../examples/vending.tvl"));
        desk.put("stdin", "");
        files.iter().for_each(|(name, text)| desk.put(name, text));
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn get(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Checks the exit status. Text in single quotes is one argument, and the file `stdin` is the input.
    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kindred"));
        for (position, part) in line.split('\'').enumerate() {
            if position % 2 == 1 {
                command.arg(part)
            } else {
                command.args(part.split_whitespace())
            };
        }
        let ended = command.current_dir(&self.0).stdin(File::open(self.path("stdin")).unwrap()).output().unwrap();
        let [out, err] = [ended.stdout, ended.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(ended.status.code(), Some(status), "kindred {line}\n{out:.3000}{err}");
        Output { out, err }
    }

    /// What a shell prints on both streams, with the program on its path.
    pub fn shell(&self, line: &str) -> String {
        let folder = std::path::Path::new(env!("CARGO_BIN_EXE_kindred")).parent().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", &format!("PATH=$0:$PATH; exec 2>&1; {line}")]).arg(folder).current_dir(&self.0);
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self, line: &str, status: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"), status).out).unwrap()
    }
}

impl Output {
    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.out.contains(text) || self.err.contains(text), "no `{text}` in\n{:.3000}{}", self.out, self.err);
        self
    }
}
