//! What a DOT graph means to FTS4VMC, or to ViBES, which marks its start state by colour.

use kindred_products::{FeatureModel, Formula, Var};
use kindred_source::{Diagnostic, FileId, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::dot_syntax::{self, Name, Statement};
use super::guard::{FTS4VMC, VIBES};
use super::vibes::SILENT;
use super::{Builder, Fts, error, guard_formula};

/// A node of this name only displays the feature model.
const LEGEND: &str = "FeatureModel";
const MAX_REPEATED_BYTES: usize = 8 << 20;

pub fn read(mut builder: Builder, file: FileId, text: &str) -> Result<Fts, Diagnostic> {
    let graph = dot_syntax::parse(file, text)?;
    let is_legend = |it: &Statement| it.nodes[0].text == LEGEND && it.attributes.get("initial").is_none();
    let nodes = || graph.statements.iter().filter(|it| it.nodes.len() == 1 && !is_legend(it));
    let marked = |key, fits: fn(&str) -> bool| -> Vec<&Statement> {
        nodes().filter(|node| node.attributes.get(key).is_some_and(|value| fits(&value.text))).collect()
    };
    let initial = marked("initial", |value| !value.eq_ignore_ascii_case("false"));
    let is_vibes = initial.is_empty();
    let starts = if is_vibes { marked("color", |value| value == "green") } else { initial };
    let Some(start) = starts.first().map(|statement| &statement.nodes[0]) else {
        return Err(error(Span::new(file, 0..0), "the graph has no start state", "mark one, as in: 1 [initial=True]"));
    };
    if let Some(other) = starts.iter().find(|other| other.nodes[0].text != start.text) {
        return Err(error(other.span, "the graph has two start states", "keep one").label(start.span, "the first"));
    }

    let names = if is_vibes { labels(nodes(), &graph.statements) } else { FxHashMap::default() };
    let state = |builder: &mut Builder, node: &Name| {
        builder.state(names.get(node.text.as_str()).copied().unwrap_or(&node.text), node.span)
    };
    let start = state(&mut builder, start);
    for node in nodes() {
        state(&mut builder, &node.nodes[0]);
    }
    let (dialect, separator) = if is_vibes { (&VIBES, '/') } else { (&FTS4VMC, '|') };
    let mut label_bytes = 0;
    for Statement { nodes, attributes, span } in &graph.statements {
        for pair in nodes.windows(2) {
            let (label, place) = attributes.get("label").map_or(("", *span), |label| (&label.text, label.span));
            label_bytes += label.len();
            if label_bytes > text.len() + MAX_REPEATED_BYTES {
                let help = format!("labels that several edges share may come to {} MiB", MAX_REPEATED_BYTES >> 20);
                return Err(error(place, "this label is repeated for too many edges", &help));
            }
            let (action, guard) = label.rsplit_once(separator).unwrap_or((label, ""));
            if !is_vibes && action.ends_with('|') {
                return Err(error(place, "`||` is no operator in this format", "write `or`"));
            }
            let guard = dialect.parse(guard, place, &mut builder)?.condition;
            let action = Some(action.trim()).filter(|name| !(name.is_empty() || is_vibes && SILENT.contains(name)));
            let transition = (state(&mut builder, &pair[0]), action, state(&mut builder, &pair[1]));
            builder.transition(transition, guard, if nodes.len() == 2 { *span } else { pair[0].span.to(pair[1].span) });
        }
    }

    let (guarding, mut feature_model) = (builder.features().len(), None);
    if let Some(Name { text, span }) = graph.attributes.get("FM") {
        let (constraint, model) =
            (FTS4VMC.parse(text, *span, &mut builder)?, feature_model.insert(FeatureModel::default()));
        for feature in builder.features().iter() {
            model.add_feature(&feature.name, feature.span)?;
        }
        match constraint.condition.as_ref().map(|it| guard_formula(it, &|feature| Var::new(feature.index()))) {
            Some(Formula::And(parts)) => parts.into_iter().for_each(|part| model.add_constraint(part, *span)),
            whole => whole.into_iter().for_each(|whole| model.add_constraint(whole, *span)),
        }
    }
    builder.features().truncate(guarding);
    Ok(Fts { feature_model, ..builder.finish(start) })
}

/// ViBES numbers its nodes and puts the states' names in labels. They are used if they tell all nodes apart.
fn labels<'a>(nodes: impl Iterator<Item = &'a Statement>, all: &'a [Statement]) -> FxHashMap<&'a str, &'a str> {
    let labels: FxHashMap<&str, &str> =
        nodes.filter_map(|node| Some((&*node.nodes[0].text, &*node.attributes.get("label")?.text))).collect();
    let ids: FxHashSet<&str> = all.iter().flat_map(|statement| &statement.nodes).map(|node| &*node.text).collect();
    let names: FxHashSet<&str> = ids.iter().map(|id| *labels.get(id).unwrap_or(id)).collect();
    if names.len() == ids.len() { labels } else { FxHashMap::default() }
}
