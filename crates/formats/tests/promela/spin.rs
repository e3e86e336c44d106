//! Random products, read by us and written as plain Promela for Spin: counts and verdicts must agree.
//!
//! `SEEDS=0..300 CC=tcc cargo test -p kindred-formats --test promela -- --ignored`

use std::fs;
use std::path::Path;
use std::process::Command;

use kindred_model::Requirement;
use kindred_reference::random::{Construct, Knobs, Sample};
use kindred_reference::{Fairness, Reference, Verdict};

/// What a command prints, or `None` if it fails or takes long, as Spin does on some formulas.
fn run(folder: &Path, command: &[&str]) -> Option<String> {
    let output = Command::new("timeout").arg("5").args(command).current_dir(folder).output().expect("timeout runs");
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The output of Spin's verifier, or `None` if it refuses the model or does not finish.
fn verifier(folder: &Path, defines: &[&str], flags: &[&str]) -> Option<String> {
    let compiler = std::env::var("CC").unwrap_or_else(|_| "cc".to_owned());
    run(folder, &[&[&compiler, "-w", "-DNOREDUCE", "-o", "pan", "pan.c"], defines].concat())?;
    let output = run(folder, &[&["./pan", "-w14", "-m30000", "-n"], flags].concat())?;
    Some(output).filter(|output| output.contains("errors:") && !output.contains("too small"))
}

fn figure(output: &str, unit: &str) -> u64 {
    output
        .lines()
        .find_map(|line| line.split_once(unit))
        .and_then(|(figure, _)| figure.trim().parse().ok())
        .expect(unit)
}

/// What differs, or `None` if the two cannot be compared.
fn differences(seed: u64, folder: &Path) -> Option<Vec<String>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let knobs = if seed.is_multiple_of(4) { Knobs::for_reductions() } else { Knobs::default() };
    // Spin goes on after a fault, and its monitors differ as docs/promela.md says.
    let knobs = Knobs { features: rng.usize(..4), ..knobs.without(&[Construct::Faults, Construct::Monitor]) };
    let sample = Sample::new(seed, &knobs);
    // Spin undoes a receive wrongly if it has cut a value, or has left the message in the channel.
    let text = sample.promela.replace("bit z", "byte z").replace("bit v", "byte v");
    let promela = crate::read(&format!("{text}ltl formula {{ {} }}", sample.formula(&mut rng, false)));
    let product = rng.choice(&sample.products)?;
    let generate = |text: &str| {
        fs::write(folder.join("model.pml"), text).unwrap();
        run(folder, &["spin", "-a", "-o1", "-o2", "-o3", "model.pml"])
    };
    let ours = Reference::explore(&promela.model, product, 20_000)?;
    if ours.can_fault() || ours.can_stay_atomic() {
        return None;
    }
    let mut differences = Vec::new();
    let mut compare = |what: &str, ours: u64, spin: u64| {
        differences.extend((ours != spin).then(|| format!("seed {seed}: {what} is {ours}, for Spin {spin}")));
    };
    let text = promela.project(product);
    let starts_with_choice = text.split("d_step {").skip(1).any(|block| block.trim_start().starts_with("if"));
    let loses_last_mover = sample.promela.contains("_last") && !text.contains("_last");
    // docs/promela.md lists the first two as differences.
    if text.contains("?<") || starts_with_choice || loses_last_mover {
        return None;
    }
    generate(&text)?;
    let output = verifier(folder, &["-DNOCLAIM", "-DSAFETY"], &["-c0"])?;

    compare("states", ours.states(), figure(&output, " states, stored"));
    compare("transitions", ours.edges() + 1, figure(&output, " transitions (="));
    let is_unsafe = ours.check(&Requirement::Safety, Fairness::None) == Verdict::Violated;
    compare("unsafe", is_unsafe.into(), (!output.contains("errors: 0")).into());
    // For the variable of a process that has ended, Spin reads whatever is in its place.
    if ours.can_fail() || text.contains("]:") {
        return Some(differences);
    }
    // Spin counts its claim as a process.
    generate(&text.replace("_nr_pr", "(_nr_pr - 1)"))?;
    let has_accept =
        promela.model.machines.iter().flat_map(|m| &m.locations).any(|at| at.has(kindred_model::Mark::Accept));
    let stored = promela.model.properties.iter().map(|property| &property.requirement);
    for requirement in stored.chain([&Requirement::Progress]) {
        let (what, defines, flags): (_, &[_], &[_]) = match requirement {
            // Spin also looks at the accept labels of the processes while it checks a formula.
            Requirement::Ltl(_) if !has_accept => ("formula", &[], &["-a", "-N", "formula"]),
            Requirement::Never(_) => ("claim", &[], &["-a", "-N", "never_0"]),
            Requirement::Progress => ("non-progress", &["-DNP"], &["-l"]),
            _ => continue,
        };
        if let Some(output) = verifier(folder, defines, flags) {
            let is_violated = ours.check(requirement, Fairness::None) == Verdict::Violated;
            compare(what, is_violated.into(), (!output.contains("errors: 0")).into());
        }
    }
    Some(differences)
}

#[test]
#[ignore = "needs Spin and a C compiler"]
fn spin_agrees_on_random_products() {
    let seeds = std::env::var("SEEDS").unwrap_or_else(|_| "0..100".to_owned());
    let (from, to) = seeds.split_once("..").expect("a range");
    let (seeds, folder) = (from.parse().unwrap()..to.parse::<u64>().unwrap(), tempfile::tempdir().unwrap());
    let compared: Vec<_> = seeds.clone().filter_map(|seed| differences(seed, folder.path())).collect();
    println!("compared {} of {}", compared.len(), seeds.end - seeds.start);
    assert!(compared.len() * 2 > seeds.count(), "Spin refused most models");
    assert!(compared.concat().is_empty(), "{}", compared.concat().join("\n"));
}
