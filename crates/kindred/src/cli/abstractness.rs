//! `kindred abstractness`

use std::path::PathBuf;

use bytesize::ByteSize;
use clap::{Args, value_parser};
use kindred::Diagnostic;
use kindred::abstractness::{Experiment, Fate, Mutant, Project};
use kindred::live::{System, Target};
use kindred_pages::Sheet;
use kindred_report::live::AbstractnessReport;
use kindred_report::{Subject, write_json};

use super::input::{Input, settings};
use super::system::SystemUnderTest;
use super::test::Detail;
use super::{Context, Outcome, Status};

#[derive(Args)]
#[command(after_help = "Mutants are real programs, and run with your rights: this is no sandbox.\n\n\
                        Example: kindred abstractness examples/stack/counting.kin --root examples/stack \
                        --sut 'python3 adapter.py' --mutate examples/stack/stack.py --length 8")]
pub struct Abstractness {
    #[command(flatten)]
    input: Input,
    /// More machines, to rank on the same mutants and sequences
    #[arg(value_name = "MODEL")]
    others: Vec<PathBuf>,
    #[command(flatten)]
    system: SystemUnderTest,
    /// How many inputs each sequence has
    #[arg(long, value_name = "K", value_parser = value_parser!(u16).range(1..=10_000))]
    length: u16,
    /// Draw N sequences by --seed [default: all, or 1000 if there are more than 20,000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    sample: Option<u32>,
    /// Mutate this Java, Python, Rust or C file
    #[arg(long, value_name = "SOURCE", requires = "sut")]
    mutate: Vec<PathBuf>,
    /// Take each .diff or .patch file of this folder as a mutant
    #[arg(long, value_name = "DIR", requires = "sut")]
    patches: Vec<PathBuf>,
    /// A mutant that is ready to run
    #[arg(long, value_name = "COMMAND")]
    mutant: Vec<String>,
    /// Builds the program, and each mutant
    #[arg(long, value_name = "COMMAND", requires = "sut")]
    build: Option<String>,
    /// The folder that the commands run in. Mutants are made in a copy of it
    #[arg(long, value_name = "DIR", default_value = ".")]
    root: PathBuf,
    /// The most data that a process of a mutant may hold
    #[arg(long, value_name = "SIZE", default_value = "4GiB")]
    mutant_memory: ByteSize,
    #[command(flatten)]
    detail: Detail,
}

impl Abstractness {
    fn mutants(&self, project: &Project, context: &Context) -> Result<Vec<Mutant>, Diagnostic> {
        let mut mutants = Vec::new();
        for path in &self.mutate {
            let own = project.mutants_of(path)?;
            if own.is_empty() {
                let warning = Diagnostic::warning(format!("{} has nothing to mutate", path.display()));
                context.diagnose(&warning.help("name the file that holds the logic"));
            }
            mutants.extend(own);
        }
        for folder in &self.patches {
            mutants.extend(project.patches_in(folder)?);
        }
        mutants.extend(self.mutant.iter().map(|command| Mutant::of_command(command)));
        Ok(mutants)
    }

    pub fn run(self, context: &mut Context) -> Outcome {
        let mut families = vec![self.input.open(context)?];
        for path in &self.others {
            let file = context.sources.read(path)?;
            families.push(self.input.parse(file, None, context)?);
        }
        let (project, budget) = (Project::new(&self.root)?, &context.budget);
        let mutants = self.mutants(&project, context)?;
        let models = families.iter().map(|family| family.written_model()).collect::<Result<Vec<_>, _>>()?;
        let products = families.iter().map(|family| family.deployed(budget)).collect::<Result<Vec<_>, _>>()?;
        let experiment = Experiment {
            project: &project,
            target: &Target { features: products[0].features.clone(), ..self.system.target(&families[0], context)? },
            build: self.build.as_deref(),
            mutants: &mutants,
            length: self.length.into(),
            sample: self.sample.map(|size| size as usize),
            memory: self.mutant_memory.as_u64(),
            threads: settings(context).threads,
            seed: context.options.seed,
        };
        let measured = kindred::with_deep_stack(|| {
            let systems = models.iter().zip(products).map(|(model, product)| System::new(model, product.values));
            experiment.measure(&systems.collect::<Result<Vec<_>, _>>()?, budget)
        })?;
        if measured.fates.len() > 1
            && measured.fates.iter().all(|fate| matches!(fate, Fate::Unobservable | Fate::NotBuilt))
        {
            let warning = Diagnostic::warning("no mutant answers differently from the program");
            context.diagnose(
                &warning.help("check that --sut runs the sources under --root, and that --build compiles them"),
            );
        }
        let space = families[0].space(budget)?;
        let subjects = families
            .iter()
            .zip(&models)
            .map(|(it, model)| Subject { model, ..it.subject(&space, &context.sources, budget) });
        let subjects = Vec::from_iter(subjects);
        let report = AbstractnessReport::new(&subjects, &measured, &mutants, experiment.length);
        let most = self.detail.most(context).unwrap_or(usize::MAX);
        context
            .print(|out| if context.options.json { write_json(out, &report) } else { report.write_text(out, most) })?;
        context.publish(|| Sheet::of_abstractness(&subjects, &report))?;
        let is_any = |valid| report.machines.iter().any(|machine| machine.valid == valid);
        Ok(Status::of(is_any(Some(false)), is_any(None)))
    }
}
