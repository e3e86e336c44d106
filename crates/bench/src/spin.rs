//! Spin as a peer: its verifiers, compiled once and kept, and what they print.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::measure::{Run, is_installed};

/// How a verifier is made.
#[derive(Clone, Copy, Hash)]
pub struct Recipe {
    pub spin: &'static [&'static str],
    pub gcc: &'static [&'static str],
}

impl Recipe {
    pub const UNREDUCED: Recipe =
        Recipe { spin: &["-o1", "-o2", "-o3"], gcc: &["-DSAFETY", "-DNOCLAIM", "-DNOREDUCE"] };
    pub const SAFETY: Recipe = Recipe { spin: &[], gcc: &["-DSAFETY", "-DNOCLAIM"] };
    pub const CLAIMS: Recipe = Recipe { spin: &[], gcc: &[] };

    /// Makes `pan` from `model.pml`, both in the folder.
    pub fn make(self, folder: &Path) -> Result<()> {
        let (mut spin, mut gcc) = (Command::new("spin"), Command::new("gcc"));
        spin.arg("-a").args(self.spin).arg("model.pml");
        gcc.args(["-O2", "-w", "-DMEMLIM=16000", "-o", "pan", "pan.c"]).args(self.gcc);
        for command in [&mut spin, &mut gcc] {
            let output = command.current_dir(folder).output()?;
            if !output.status.success() {
                return Err(format!("{command:?} failed: {}", String::from_utf8_lossy(&output.stdout)).into());
            }
        }
        Ok(())
    }

    /// The verifier of this text. Compiling takes a second or two, so it is kept beside this program.
    pub fn verifier(self, text: &str) -> Result<Command> {
        let mut hasher = DefaultHasher::new();
        (self, text).hash(&mut hasher);
        let kept: PathBuf = std::env::current_exe()?.with_file_name("verifiers");
        let pan = kept.join(format!("{:016x}", hasher.finish()));
        if !pan.exists() {
            std::fs::create_dir_all(&kept)?;
            let folder = tempfile::tempdir_in(&kept)?;
            std::fs::write(folder.path().join("model.pml"), text)?;
            self.make(folder.path())?;
            std::fs::rename(folder.path().join("pan"), &pan)?;
        }
        let mut command = Command::new(pan);
        command.current_dir(kept).arg("-n");
        Ok(command)
    }
}

pub fn is_available() -> bool {
    is_installed("Spin", Command::new("spin").arg("-V")) && is_installed("gcc", Command::new("gcc").arg("--version"))
}

/// Fails unless the verifier searched everything and found nothing. Gives the states that it stored.
pub fn states_of_pass(run: &Run) -> Result<u64> {
    let is_cut = ["depth too small", "Search not completed"].iter().any(|warning| run.stdout.contains(warning));
    let stored = run.stdout.lines().find_map(|line| line.split_once(" states, stored")?.0.trim().parse::<f64>().ok());
    let passed = stored.filter(|_| !is_cut && run.stdout.contains("errors: 0"));
    passed.map(|states| states as u64).ok_or_else(|| format!("Spin does not pass the model:\n{}", run.stdout).into())
}

/// Fails unless Kindred found that the property holds. Gives the states that it stored.
pub fn states_of_holding(run: &Run) -> Result<u64> {
    let result = &run.json()?["results"][0];
    result["states"]
        .as_u64()
        .filter(|_| result["verdict"] == "holds")
        .ok_or_else(|| format!("not a pass: {result}").into())
}
