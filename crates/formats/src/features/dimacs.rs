//! DIMACS CNF, with the names of features in comments.

use std::collections::BTreeMap;
use std::fmt::Write;

use kindred_products::{FeatureModel, Formula, Var};
use kindred_source::{Diagnostic, FileId, Sources, Span};
use rustc_hash::FxHashMap;

use super::{MAX_FEATURES, too_many_features};

/// What Kconfig extractors write after a name, perhaps followed by a default.
const KCONFIG_TYPES: [&str; 6] = ["bool", "choice_bool", "hidden_bool", "nonbool", "hidden_nonbool", "tristate"];

pub(super) fn read(sources: &Sources, file: FileId) -> Result<FeatureModel, Diagnostic> {
    let text = &*sources[file].text;
    let span_of = |part: &str| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        Span::new(file, start..start + part.len())
    };
    let no_literal = |word: &str, variables: usize| {
        Diagnostic::error(format!("`{}` is no literal", word.chars().take(40).collect::<String>()))
            .label(span_of(word), format!("the variables are 1 to {variables}"))
            .help("a clause is a list of variables or their negatives, ended by 0")
    };
    let mut undeclared: BTreeMap<usize, &str> = BTreeMap::new();
    let mut names: FxHashMap<usize, &str> = FxHashMap::default();
    let mut header = None;
    let mut clauses = Vec::new();
    let mut open: Option<(Vec<Formula>, Span)> = None;
    // Some benchmarks end with a line `%`.
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()).take_while(|&line| line != "%") {
        if let Some(comment) = line.strip_prefix('c') {
            if let Some((number, name)) = named(comment) {
                names.entry(number).or_insert(name);
            }
            continue;
        }
        let Some((variables, _, _)) = header else {
            header = Some(parse_header(line, span_of(line))?);
            continue;
        };
        for word in line.split_whitespace() {
            let number = word.parse::<i64>().ok().filter(|number| number.unsigned_abs() <= MAX_FEATURES as u64);
            let number = number.ok_or_else(|| no_literal(word, variables))?;
            if number.unsigned_abs() as usize > variables {
                undeclared.entry(number.unsigned_abs() as usize).or_insert(word);
            }
            let (mut literals, span) = open.take().unwrap_or((Vec::new(), span_of(word)));
            if number == 0 {
                clauses.push((Formula::or(literals), span.to(span_of(word))));
            } else {
                literals.push(Var::new(number.unsigned_abs() as usize - 1).lit(number > 0).into());
                open = Some((literals, span.to(span_of(word))));
            }
        }
    }
    let (variables, declared, header) =
        header.ok_or_else(|| super::no_features(file, "start with `p cnf VARIABLES CLAUSES`"))?;
    if let Some((_, span)) = open {
        return Err(Diagnostic::error("the last clause has no end").label(span, "here").help("end it with 0"));
    }
    // Clauses that were lost would silently add products.
    let mismatch = format!("the file declares {declared} clauses and has {}", clauses.len());
    let help = "check that the file is complete, and correct the number";
    if clauses.len() < declared {
        return Err(Diagnostic::error(mismatch).label(header, "declared here").help(help));
    }
    let mut model = FeatureModel::default();
    if clauses.len() > declared {
        model.warnings.push(Diagnostic::warning(mismatch).label(header, "declared here").help(help));
    }
    // ViBES' files count too few. A gap would be a slip of the pen, and each variable in it would double the products.
    let used = variables + undeclared.len();
    if let Some((&last, word)) = undeclared.last_key_value() {
        if last > used {
            return Err(no_literal(word, variables));
        }
        let warning = Diagnostic::warning(format!("the file declares {variables} variables and uses {used}"));
        model.warnings.push(warning.label(header, "declared here").help("correct the number"));
    }
    for number in 1..=used {
        let (name, span) =
            names.get(&number).map_or((number.to_string(), header), |name| (name.to_string(), span_of(name)));
        super::add_numbering_repeats(&mut model, &name, span);
    }
    clauses.into_iter().for_each(|(clause, span)| model.add_constraint(clause, span));
    Ok(model)
}

fn parse_header(line: &str, span: Span) -> Result<(usize, usize, Span), Diagnostic> {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["p", "cnf", variables, clauses] if let (Ok(variables), Ok(clauses)) = (variables.parse(), clauses.parse()) => {
            if variables > MAX_FEATURES {
                Err(too_many_features(span))
            } else {
                Ok((variables, clauses, span))
            }
        }
        _ => Err(Diagnostic::error("expected `p cnf VARIABLES CLAUSES`")
            .label(span, "only comments may come before it")
            .help("a comment starts with `c`")),
    }
}

/// The variable and the name that a comment gives, if it gives one.
fn named(comment: &str) -> Option<(usize, &str)> {
    let (number, rest) = comment.trim_start().split_once(char::is_whitespace)?;
    let rest = rest.trim_start();
    let mut words = rest.split_whitespace();
    let name = match (words.next(), words.next()) {
        (Some(name), Some(second)) if KCONFIG_TYPES.contains(&second) => name,
        _ => rest,
    };
    Some((number.trim_end_matches('$').parse().ok()?, name))
}

/// Auxiliary variables get no name. They are functions of the others, so the count of products stays.
pub(super) fn write(model: &FeatureModel) -> Result<String, Diagnostic> {
    let cnf = model.encode(None)?.cnf;
    let mut text = String::new();
    for (at, feature) in model.features().iter().enumerate() {
        _ = writeln!(text, "c {} {}", at + 1, feature.name.replace('\n', " "));
    }
    _ = writeln!(text, "p cnf {} {}", cnf.var_count(), cnf.clause_count());
    for clause in cnf.clauses() {
        clause.iter().for_each(|lit| _ = write!(text, "{} ", lit.to_dimacs()));
        text.push_str("0\n");
    }
    Ok(text)
}
