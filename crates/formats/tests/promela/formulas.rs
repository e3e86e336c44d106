//! Formulas and files of properties.

use kindred_model::{Ltl, Requirement};
use kindred_reference::{Fairness, Verdict};
use kindred_source::Sources;

use crate::{explore, read, read_into, try_formula};

/// The operators of a formula in prefix order, with `a` for an atom.
fn shape(formula: &Ltl) -> String {
    let debug = format!("{formula:?}");
    let operands: Vec<_> = formula.operands().map(shape).collect();
    let name = debug.split('(').next().unwrap();
    if operands.is_empty() { "a".to_owned() } else { format!("{name}({})", operands.join(" ")) }
}

#[test]
fn operators_bind_as_in_spin() {
    let mut promela = read("#define big (p > 1)\nbyte p, q, X, U; init { skip }");
    for (text, expected) in [
        ("[] p == 1", "Always(a)"),
        ("[]<> p -> q", "Implies(Always(Eventually(a)) a)"),
        ("[] p U q && big", "And(Until(Always(a) a) a)"),
        ("p U q W p V q", "Release(WeakUntil(Until(a a) a) a)"),
        ("<>p -> q <-> p || []q", "Equivalent(Implies(Eventually(a) a) Or(a Always(a)))"),
        ("!<>p /\\ X !q", "And(Not(Eventually(a)) Next(a))"),
        ("always eventually p implies next q", "Implies(Always(Eventually(a)) Next(a))"),
        ("X U X == U", "Until(a a)"),
        ("[] (p -> q)", "Always(Implies(a a))"),
        ("[] ((p -> 1 : 2) < 2 && p <-1)", "Always(a)"),
        ("[] p & 4", "Always(a)"),
    ] {
        assert_eq!(shape(&try_formula(&mut promela, text).unwrap()), expected, "{text}");
    }
    for text in ["([] p) == 1", "[] p & <> q", "p q", "[] (p", "", "_pid == 0", "run init()"] {
        assert!(try_formula(&mut promela, text).is_err(), "{text}");
    }
}

#[test]
fn a_premise_guards_its_conclusion() {
    let mut promela = read("byte i, a[2]; init { i = 2 }");
    let formula = try_formula(&mut promela, "[] (i < 2 -> a[i] == 0)").unwrap();
    assert_eq!(explore(&promela.model, &[]).check_ltl(&formula, Fairness::None), Verdict::Holds);
}

#[test]
fn a_formula_may_name_features() {
    let mut promela = read("typedef features { bool A; bool B }; features f; bool B; init { skip }");
    promela.allow_features(["A", "B", "Group"]);
    let formula = try_formula(&mut promela, "A && f.B && !B && Group").unwrap();
    assert_eq!(promela.model.features[2].name, "Group");
    let check = |product: [bool; 3]| explore(&promela.model, &product).check_ltl(&formula, Fairness::None);
    assert_eq!([check([true; 3]), check([true, true, false])], [Verdict::Holds, Verdict::Violated]);
    assert_eq!(try_formula(&mut promela, "f.Grup").unwrap_err().help.as_deref(), Some("did you mean `Group`?"));
}

#[test]
fn naming_the_label_of_a_jump_keeps_earlier_formulas_valid() {
    let mut promela = read("byte x; active proctype p() { x = 1; J: goto L; K: x = 2; L: x = 3 }");
    let formulas = ["<> (p@L && x == 1)", "<> p@J", "[] !p@K"].map(|text| try_formula(&mut promela, text).unwrap());
    let reference = explore(&promela.model, &[]);
    assert_eq!(formulas.map(|formula| reference.check_ltl(&formula, Fairness::None)), [Verdict::Holds; 3]);
}

#[test]
fn stored_properties_have_names_and_may_come_from_a_file() {
    let mut sources = Sources::default();
    let mut promela = read_into(&mut sources, "ltl { <> x } byte x; init { accept: do :: x = 1 od } ltl b { x }");
    let file = sources
        .add("more.pml", "#define set (x == 1)\nltl { [] set } never { do :: atomic { set -> assert(0) } :: else od }");
    assert_eq!(promela.read_properties(&mut sources, file).unwrap().len(), 2);
    assert!(try_formula(&mut promela, "<> set").is_ok());
    let reference = explore(&promela.model, &[]);
    let holds = |requirement: &Requirement| reference.check(requirement, Fairness::None) == Verdict::Holds;
    let found = promela.model.properties.iter().map(|property| (&*property.name, holds(&property.requirement)));
    let expected = [("ltl_0", true), ("b", false), ("acceptance", false), ("ltl_1", false), ("never", false)];
    assert_eq!(Vec::from_iter(found), expected);
    let file = sources.add("bad.pml", "byte y");
    assert!(promela.read_properties(&mut sources, file).is_err());
}
