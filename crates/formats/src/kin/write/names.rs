//! A name for each part of a model that no other part has, and that reads as a name.

use kindred_model::{Model, Notation, Overflow, Type};
use rustc_hash::FxHashMap;

use crate::kin::lexer::{is_word_character, quoted};
use crate::kin::parse::ITEMS;

const KEYWORDS: &str = "true false if then else implies is in into as for on emit do send receive when step exit let \
    assert print start state initial final progress bridge ignore provided atomic indivisible buffer where all any \
    count sum fit _ A E X F G U W R V AG AF AX EG EF EX always eventually next until weakuntil release leadsto not and or \
    join rank urgent committed invariant priority sup inf";
/// A declaration would hide these.
const BUILT_IN: &str = "self pid processes timeout deadlock accepting observed bool int real text channel min max abs \
    mod number len full matches can at clock";

const FIRST_NUMBER: usize = 2;

pub fn spelled(name: &str) -> String {
    let is_word = name.chars().all(is_word_character) && name.starts_with(|first: char| !first.is_numeric());
    let is_keyword = ITEMS.contains(&name) || KEYWORDS.split(' ').any(|keyword| keyword == name);
    if is_word && !is_keyword { name.to_owned() } else { quoted(name, '`') }
}

/// Each name with the first number that has not been tried after it.
#[derive(Clone, Default)]
pub struct Taken(FxHashMap<String, usize>);

impl Taken {
    /// As it is written, with a number if it is taken here or in `outer`.
    pub fn fresh(&mut self, name: &str, outer: &[&Taken]) -> String {
        let scopes = || outer.iter().copied().chain([&*self]).map(|taken| &taken.0);
        let untried = scopes().filter_map(|taken| taken.get(name).copied()).max();
        let (mut fresh, mut number) = (name.to_owned(), untried.unwrap_or(FIRST_NUMBER));
        while fresh.is_empty() || scopes().any(|taken| taken.contains_key(&fresh)) {
            (fresh, number) = (format!("{name}_{number}"), number + 1);
        }
        let written = spelled(&fresh);
        self.0.extend([(name.to_owned(), number), (fresh, FIRST_NUMBER)]);
        written
    }
}

pub struct Names {
    pub global: Taken,
    /// By machine.
    pub local: Vec<Taken>,
    pub machines: Vec<String>,
    pub variables: Vec<String>,
    pub states: Vec<Vec<String>>,
    /// Each with its members. One whose values are not all its own becomes constants, and has no name.
    pub enumerations: Vec<(Option<String>, Vec<String>)>,
    /// Each with its constructors.
    pub data_types: Vec<(String, Vec<String>)>,
    pub definitions: Vec<String>,
}

fn types(model: &Model) -> impl Iterator<Item = Type> {
    let fields = model.channel_types.iter().flat_map(|ty| &ty.fields).copied();
    let parameters = model.actions.iter().flat_map(|action| &action.parameters).map(|parameter| parameter.1);
    model.variables.iter().map(|variable| variable.ty).chain(fields).chain(parameters)
}

impl Names {
    pub fn new(model: &Model) -> Self {
        let features = model.features.iter().map(|feature| feature.name.as_str());
        let mut global =
            Taken(BUILT_IN.split(' ').chain(features).map(|name| (name.to_owned(), FIRST_NUMBER)).collect());
        let mut enumerations = Vec::new();
        for (position, enumeration) in model.enumerations.iter().enumerate() {
            let is_own = |ty: &Type| matches!(ty.notation, Notation::Enumeration(id) if id.index() == position);
            let is_closed = enumeration.members.iter().zip(0..).all(|(member, value)| member.1 == value)
                && !enumeration.members.is_empty()
                && types(model).filter(is_own).all(|ty| {
                    ty.overflow == Overflow::Fault && (ty.min, ty.max) == (0, enumeration.members.len() as i32 - 1)
                });
            let members = enumeration.members.iter().map(|member| global.fresh(&member.0, &[])).collect();
            enumerations.push((is_closed.then(|| global.fresh(&enumeration.name, &[])), members));
        }
        let mut data_types = Vec::new();
        for ty in &model.data_types {
            let constructors = ty.constructors.iter().map(|it| global.fresh(&it.name, &[])).collect();
            data_types.push((global.fresh(&ty.name, &[]), constructors));
        }
        let definitions = model.definitions.iter().map(|it| global.fresh(&it.name, &[])).collect();
        let machines = model.machines.iter().map(|it| global.fresh(it.name.trim_matches(':'), &[])).collect();
        let (mut local, mut variables) =
            (vec![Taken::default(); model.machines.len()], vec![String::new(); model.variables.len()]);
        let mut states = Vec::new();
        for (machine, taken) in model.machines.iter().zip(&mut local) {
            let mut names: Vec<_> =
                machine.locations.iter().map(|it| it.names.first().map(|name| taken.fresh(name, &[]))).collect();
            let numbered = names
                .iter_mut()
                .enumerate()
                .map(|(at, name)| name.take().unwrap_or_else(|| taken.fresh(&format!("s{at}"), &[])));
            states.push(numbered.collect());
        }
        for is_global in [true, false] {
            for (variable, name) in
                model.variables.iter().zip(&mut variables).filter(|it| it.0.owner.is_none() == is_global)
            {
                let parts: Vec<&str> =
                    variable.path.iter().map(|it| it.name.as_str()).filter(|it| !it.is_empty()).collect();
                *name = match variable.owner {
                    Some(owner) => local[owner.index()].fresh(&parts.join("_"), &[&global]),
                    None => global.fresh(&parts.join("_"), &[]),
                };
            }
        }
        Self { global, local, machines, variables, states, enumerations, data_types, definitions }
    }
}
