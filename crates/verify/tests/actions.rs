//! Arguments are part of an action, however they are computed.

use kindred_formats::promela;
use kindred_model::{ActionId, ActionKind, ActionType, Effect, Label, Model, Type};
use kindred_products::{FeatureModel, ProductSet, SetTask, Sets, Space, Var};
use kindred_source::{Budget, Sources, Span};
use kindred_verify::{Comparison, Settings, refines};

/// Each `printf` becomes the action `say` with its argument.
fn saying(body: &str) -> Model {
    let mut sources = Sources::default();
    let text =
        format!("typedef features {{ bool A }}; features f; hidden byte h; byte x; active proctype p() {{ {body} }}");
    let file = sources.add("model.pml", &text);
    let mut model = promela::read(&mut sources, file, &promela::Options::default()).unwrap().model;
    let parameters = vec![("value".into(), Type::INT)];
    model.actions.push(ActionType { name: "say".into(), kind: ActionKind::Output, parameters, span: Span::default() });
    for edge in model.machines[0].locations.iter_mut().flat_map(|location| &mut location.edges) {
        let arguments: Vec<_> = edge.printed().cloned().collect();
        edge.label = (!arguments.is_empty()).then(|| Label { action: ActionId::new(0), arguments });
        edge.effects.retain(|effect| !matches!(effect, Effect::Print(_)));
    }
    model
}

struct Refines<'a>([&'a Model; 2], Comparison);

impl SetTask for Refines<'_> {
    type Output = ProductSet;

    fn run<S: Sets>(self, sets: S) -> ProductSet {
        let sides = self.0.map(|model| (model, sets.clone()));
        let answer = refines(sides, &self.1, Settings::default(), &Budget::default()).unwrap().answer;
        assert!(answer.doubt.is_none());
        sets.export(answer.violating)
    }
}

#[test]
fn computed_arguments_are_compared_by_value() {
    let computed = saying(r#"x = 1; atomic { h = x + f.A; printf("%d", h) }; printf("%d", x * 7)"#);
    let constant = saying(r#"printf("%d", 1); printf("%d", 7)"#);
    let budget = Budget::default();
    let space = Space::new(&FeatureModel::free(["A"]), &[Var::new(0)], None, &budget).unwrap();
    let violating = |hidden: &[&str]| {
        let rules = Comparison { both_ways: true, is_weak: true, hidden: hidden.iter().map(|&it| it.into()).collect() };
        space.expression(&space.run(Refines([&computed, &constant], rules)), &budget).unwrap()
    };
    assert_eq!(violating(&[]), "A");
    assert_eq!(violating(&["say"]), "false");
}
