//! What each format of feature models means, what it refuses, and that writing keeps the products.

use std::collections::BTreeSet;

use kindred_formats::FeatureFormat::{self, Dimacs, FeatureIde, Guidsl, Sxfm, Tvl, Uvl};
use kindred_formats::{read_feature_model, read_selection};
use kindred_products::{FeatureModel, Formula, count};
use kindred_source::{Budget, Sources, with_deep_stack};

/// An error is its line and message.
fn read(format: FeatureFormat, text: &str) -> Result<FeatureModel, (usize, String)> {
    let mut sources = Sources::default();
    let file = sources.add("model", text);
    format.parse(&mut sources, file).map_err(|error| {
        assert!(error.help.is_some(), "no hint for: {error}");
        (sources.position(error.labels[0].span).line, error.message)
    })
}

fn count(model: &FeatureModel, selection: Option<&Formula>) -> u64 {
    count::count(&model.encode(selection).unwrap().cnf, &Budget::default()).unwrap().try_into().unwrap()
}

fn selected(model: &FeatureModel, expression: &str) -> u64 {
    count(model, Some(&read_selection(&mut Sources::default(), expression, model).unwrap()))
}

fn names(model: &FeatureModel) -> Vec<&str> {
    model.features().iter().map(|feature| feature.name.as_str()).collect()
}

/// A root with these optional children, which are separated by `;`.
fn uvl(children: &str, constraints: &str) -> String {
    let lines =
        |text: &str, indent: &str| text.split(';').map(|line| format!("{indent}{}\n", line.trim())).collect::<String>();
    format!("features\n R\n  optional\n{}constraints\n{}", lines(children, "   "), lines(constraints, " "))
}

fn featureide(tree: &str, rules: &str) -> String {
    format!("<featureModel>\n<struct>{tree}</struct>\n<constraints>{rules}</constraints></featureModel>")
}

fn sxfm(tree: &str, clauses: &str) -> String {
    format!(
        "<feature_model>\n<feature_tree>\n{tree}\n</feature_tree><constraints>\n{clauses}\n</constraints></feature_model>"
    )
}

#[rustfmt::skip]
fn examples() -> Vec<(FeatureFormat, String, u64)> {
    let tvl = [
        ("root R group oneOf { A, B, C }", 3),
        ("root R group oneof { A, opt B }", 3),
        ("root R group [2..*] { A, B, C }", 4),
        ("root R group [4..5] { A, B }", 0),
        ("root R group allOf { A, opt B } root A group someOf { C, D } B { C -> B; }", 4),
        ("root R { group [0..*] { A, B, C } A -> B -> C; }", 5),
        ("root R { group [0..*] { A, B, C } A <-> B -> C; }", 6),
        ("root R { group [0..*] { A, B, C } A <- B; A excludes C; }", 4),
        ("root R { group [0..*] { A, B, C } A ? B : C; }", 4),
        ("root R { group [0..*] { A { ifOut: B; }, B } }", 3),
        ("root R { group [0..*] { A group [0..1] { X }, B group [0..1] { X } } A.X -> B.X; }", 7),
        ("root R group oneOf { A group allOf { opt X }, B group oneOf { shared X, Y } }", 4),
        ("root R { enum size in { s, m, l }; group [0..1] { A } A -> size in { m, l }; }", 5),
        ("enum Size in { s, l }; root R group [0..1] { A { Size x; } }", 3),
        ("root R group [0..1] { A { int n in [1..4]; n != 2; bool unused; real unused2; } }", 4),
        ("root R { int n in { 1, 5, 9 }; bool big; big == (n > 4); }", 3),
        ("const int k 4; root R { int c is sum(selectedChildren.c); group [0..*] { A { int c is 2; }, B { int c is 3; } } c < k; }", 3),
        ("root R { group [0..*] { A, B, C } count(selectedChildren) == 2; data { \"key\" \"value\"; } }", 3),
        ("root R { group [0..*] { A { int c, ifIn: is 1, ifOut: is 7; }, B { int c is 3; } } max(children.c) == 7; }", 2),
        ("root R { int a in [-3..3]; int b in [0..2]; abs(a) == min(b, 1); }", 5),
    ];
    let uvl = [
        (uvl("A; B; C", "A => B => C"), 5),
        (uvl("A {Price 1}; B {Price 2}", "sum(Price, A) + sum(R, Price) < 4"), 3),
        (uvl("A; B; C", "A => B <=> C"), 4),
        (uvl("A {constraint A => B, tags ['x', {y 1}], note \"a.b\"}; B", ""), 3),
        (uvl("A {p 1.5}; B {p 2}; C {p 4}", "sum(p) <= 4"), 5),
        (uvl("A {p 1}; B {p 2}; C {p 6}", "avg(p) > 1.5"), 5),
        (uvl("A {p 3}; B {p 2}", "A.p / B.p != 7"), 2),
        (uvl("A {p 3}; B {p 2}", "floor(A.p / 2) + ceil(B.p / 3) == 2"), 1),
        (uvl("Integer N", "N >= 1; 5 > N"), 5),
        (uvl("Integer N; A", "N == 1 | N == 4 | N == 9; A => N > 1"), 6),
        (uvl("Integer N", "N > 3 & N < 2"), 1),
        (uvl("Integer N; A; B", "A => N > 3; B => N < 4 & N != 0"), 4),
        (uvl("Real X; A; B", "A => X > 3; B => X < 4 & X != 0"), 5),
        (uvl("String S; A; B", "A => S == 'abc'; B => len(S) == 2"), 4),
        (uvl("String S", "len(S) == 2"), 2),
        (uvl("String S", "len(S) < 0"), 1),
        (uvl("String S", "!(len(S) < 3)"), 2),
        (uvl("String S", "len(S) < 2 => len(S) > 5"), 2),
        (uvl("Integer N", "N >= 1 & N <= 4; !(N < 3)"), 3),
        (uvl("Integer N", "N >= 1 & N <= 4; !(N < 3) | false"), 3),
        (uvl("Integer N", "N >= 1 & N <= 4; N + 1 > 3"), 3),
        (uvl("Integer N", "N >= 1 & N <= 4; floor(N / 2) == 1"), 3),
        (uvl("Integer N", "N >= 1 & N <= 4; N * N == 2 + N"), 2),
        (uvl("Integer N", "N >= 1 & N <= 4; !(N => N < 3)"), 2),
        (uvl("Integer p; A {p 3}; B {p 4}", "p >= 1 & p <= 2; sum(p) < 5"), 9),
        (uvl("Integer p; A {p 3}; B {p 4}", "p >= 1 & p <= 2; sum(p, A) < 1"), 6),
        (uvl("Integer p; A {p 3}; B {p 4}", "p >= 1 & p <= 2; sum(A, p) < 1"), 6),
        (uvl("Integer N", "N >= 1 & N <= 4; sum(N, 2) > 3"), 4),
        (uvl("A {p 1}; B {p .25}", "sum(p) < .5"), 2),
        (uvl("A cardinality [1..3] {p 2}", "sum(p) < 5"), 3),
        ("features\n\tR\n\t\t[2]\n\t\t\tA\n\t\t\tB\n\t\t\tC /* x */\n\t\tor // y\n\n\t\t\tD\n\t\t\t\"E (1)\"".to_owned(), 9),
        ("features\n R\n  mandatory\n   A cardinality [0..2]\n    optional\n     B\nconstraints\n (!B |\nA)".to_owned(), 7),
    ];
    let leaves = "<feature name='A'/><feature name='B &amp; b'/><feature name='C' mandatory='true'/>";
    let vars = "<var>A</var><var>B &amp; b</var><var>C</var>";
    let others = [
        (FeatureIde, featureide(&format!("<alt name='R'><description>x</description>{leaves}</alt>"), ""), 3),
        (FeatureIde, featureide(&format!("<and name='R'>{leaves}</and>"), ""), 4),
        (FeatureIde, featureide(&format!("<or name='R'>{leaves}</or>"), &format!("<rule><not><atmost1>{vars}</atmost1></not></rule>")), 4),
        (Guidsl, "R : [A] B+ :: _R ; B : C | D [E] :: F ; %% A implies C ; ## R { disp=\"#\" }".to_owned(), 8),
        (Guidsl, "R : [A] [B] [C] :: _R ; %% A implies B implies C ;".to_owned(), 7),
        (Guidsl, "R : [A] [B] [C] :: _R ; %% choose1(A, B, C) and not A ;".to_owned(), 2),
        (Sxfm, sxfm(":r R\n\t:o Big one (a)\n\t:g [1,*]\n\t\t: X(x)\n\t\t: Y\n\t:g (g) [1,1]\n\t\t: Y\n\t\t: Z", "c2: ~a or x"), 10),
        (Dimacs, "c 1 A\np cnf 3 2\n1\n-2 0 1 -1 0\n".to_owned(), 6),
        (Dimacs, "p cnf 1 1\n0".to_owned(), 0),
        (Dimacs, "p cnf 1 1\n1 -3 2 0".to_owned(), 7),
    ];
    let tvl = tvl.map(|(text, products)| (Tvl, text.to_owned(), products));
    tvl.into_iter().chain(uvl.map(|(text, products)| (Uvl, text, products))).chain(others).collect()
}

#[test]
fn each_example_has_its_products_in_every_format() {
    for (format, text, products) in examples() {
        let model = read(format, &text).unwrap_or_else(|error| panic!("{text}: {error:?}"));
        assert_eq!(count(&model, None), products, "{text}");
        for target in [Uvl, FeatureIde, Dimacs] {
            let written = target.write(&model).unwrap();
            assert_eq!(count(&read(target, &written).unwrap(), None), products, "{text}\n{written}");
        }
    }
}

#[test]
fn a_damaged_file_never_panics() {
    for (format, text, _) in examples() {
        for (at, character) in text.char_indices() {
            let rest = &text[at + character.len_utf8()..];
            for damaged in [text[..at].to_owned(), format!("{}{rest}", &text[..at]), format!("{}é{rest}", &text[..at])]
            {
                if let Ok(model) = read(format, &damaged) {
                    assert!(model.encode(None).is_ok(), "{damaged}");
                }
            }
        }
    }
}

#[test]
#[rustfmt::skip]
fn faults_are_located() {
    let faults = [
        (Tvl, "root R {\n group anyOf { A } }".to_owned(), 2, "a kind of group"),
        (Tvl, "root R { group allOf { A }\n A -> Bee; }".to_owned(), 2, "unknown feature `Bee`"),
        (Tvl, "root R group allOf { A,\n A }".to_owned(), 2, "declared twice"),
        (Tvl, "root R\nroot S".to_owned(), 2, "unknown feature `S`"),
        (Tvl, "root R group allOf {\n A group allOf { shared R } }".to_owned(), 2, "its own ancestor"),
        (Tvl, "root R {\n int n; n > 1; }".to_owned(), 2, "unbounded domain"),
        (Tvl, "root R {\n int a is b; int b is a; }".to_owned(), 2, "depends on itself"),
        (Tvl, "root R\n/* open".to_owned(), 2, "never closed"),
        (Tvl, "// nothing".to_owned(), 1, "no feature"),
        (Uvl, uvl("A; 1B", ""), 5, "start with a digit"),
        (Uvl, uvl("A; A", ""), 5, "declared twice"),
        (Uvl, uvl("A {p 1}", "A.q > 0"), 6, "unknown attribute"),
        (Uvl, uvl("A", "A + 1 > 0"), 6, "expected a number"),
        (Uvl, uvl("Integer N; Integer M", "N + M < 3"), 7, "unbounded domain"),
        (Uvl, uvl("Integer N; Integer M", "N < M"), 7, "unbounded domain"),
        (Uvl, uvl("Integer N", "N > 0; N < 999999; N * N > 5"), 8, "explodes"),
        (Uvl, uvl("A cardinality [1..*]", ""), 4, "unbounded number"),
        (Uvl, "features\n R\n   or\n     A\n    B".to_owned(), 5, "indented like none"),
        (Uvl, "features\n R\n S".to_owned(), 3, "one root"),
        (Uvl, "imports\n absent\nfeatures\n R".to_owned(), 2, "cannot read"),
        (FeatureIde, featureide("<feature name='R'/>", "<rule><var>S</var></rule>"), 3, "unknown feature"),
        (FeatureIde, featureide("<feature name='R'/>", "<rule><imp><var>R</var></imp></rule>"), 3, "takes 2"),
        (FeatureIde, featureide("<and name='R'>", ""), 2, "malformed XML"),
        (Guidsl, "R : A B :: _R ;\nC : D ;".to_owned(), 2, "no pattern uses"),
        (Guidsl, "R : A\n R :: _R ;".to_owned(), 2, "declared twice"),
        (Sxfm, sxfm(":r R\n\t: A", ""), 4, "no group"),
        (Sxfm, sxfm(":r R", "c1: R or ~b"), 5, "unknown feature `b`"),
        (Dimacs, "p cnf 2 1\n1 4 0".to_owned(), 2, "no literal"),
        (Dimacs, "p cnf 2 2\n1 0".to_owned(), 1, "declares 2 clauses"),
        (Dimacs, "p cnf 9999999999 0".to_owned(), 1, "too many features"),
    ];
    for (format, text, line, fault) in faults {
        let (found_line, message) = read(format, &text).err().unwrap_or_else(|| panic!("accepted: {text}"));
        assert!(found_line == line && message.contains(fault), "{text}\nline {found_line}: {message}");
    }
}

#[test]
fn long_constraints_are_read_and_deep_ones_refused() {
    with_deep_stack(|| {
        assert_eq!(count(&read(Uvl, &uvl("A; B", &["A | B"; 50_000].join(" | "))).unwrap(), None), 3);
        let nested = |depth| uvl("A; B", &format!("{}A{}", "(A | (B & ".repeat(depth), "))".repeat(depth)));
        assert_eq!(count(&read(Uvl, &nested(1000)).unwrap(), None), 2);
        let deep = [
            (Uvl, nested(50_000)),
            (Uvl, uvl("A", &["A"; 50_000].join(" => "))),
            (Uvl, uvl("A", &"!".repeat(50_000))),
            (Tvl, format!("root {}", "R group allOf { ".repeat(50_000))),
            (Guidsl, (0..50_000).map(|at| format!("F{at} : F{} ;", at + 1)).collect()),
            (FeatureIde, featureide(&"<and name='R'>".repeat(50_000), "")),
        ];
        for (format, text) in deep {
            assert!(read(format, &text).unwrap_err().1.contains("too deeply"), "{format}");
        }
    });
}

#[test]
fn names_follow_each_format() {
    let names_in = |format, text: &str| names(&read(format, text).unwrap()).join(",");
    assert_eq!(names_in(Guidsl, "R_ : [A] B_ :: R ; B_ : B+ :: _B ; B : C | D :: E ;"), "R,A,B,C,E,D");
    assert_eq!(names_in(Sxfm, &sxfm(":r Top (r)\n\t:o A b\n\t:o A b", "")), "r,A b,A b#2");
    assert_eq!(names_in(Dimacs, "c 1 A b\nc 2 PATH nonbool \"x y\"\nc 4$ aux\np cnf 4 0"), "A b,PATH,3,aux");
    assert_eq!(names_in(Uvl, &uvl("A cardinality [1..2]", "")), "R,A,A[1],A[2]");
}

#[test]
fn imports_are_found_beside_the_importing_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("sub")).unwrap();
    let read = |files: &[(&str, &str)]| {
        files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        read_feature_model(&mut Sources::default(), &folder.path().join(files[0].0), None)
    };
    let top = "imports\n sub.a as x\n sub.a\nfeatures\n R\n  or\n   x.A\n   sub.a.A\nconstraints\n x.b.B => sub.a.A";
    let inner = ("sub/a.uvl", "imports\n b\nfeatures\n A\n  optional\n   b.B\n   C\nconstraints\n C => b.B");
    let model = read(&[("top.uvl", top), inner, ("sub/b.uvl", "features\n B")]).unwrap();
    assert_eq!(names(&model), ["R", "x.A", "x.b.B", "x.C", "sub.a.A", "sub.a.b.B", "sub.a.C"]);
    assert_eq!((count(&model, None), selected(&model, "x.b.B")), (13, 6));
    let cycle = read(&[("top.uvl", top), ("sub/b.uvl", "imports\n a\nfeatures\n B")]);
    assert!(cycle.unwrap_err().message.contains("imports itself"));
    let included = read(&[("top.tvl", "root R include(sub/more.tvl);"), ("sub/more.tvl", "R group oneOf { A, B }")]);
    assert_eq!(count(&included.unwrap(), None), 2);
    assert_eq!(names(&read(&[("splot.xml", &sxfm(":r R", ""))]).unwrap()), ["R"]);
}

#[test]
fn feature_expressions_bind_as_documented_and_display_as_they_are_read() {
    let model = read(Uvl, &uvl("A; B; C; Integer N", "N >= -1; N <= 2")).unwrap();
    let cases = [("A -> B -> C", 35), ("A -> B <-> C", 20), ("!A && B || C", 25), ("N<-0 || N == 2", 16), ("false", 0)];
    for (expression, products) in cases {
        assert_eq!(selected(&model, expression), products, "{expression}");
    }
    let odd = FeatureModel::free(["true", "a b", "9", "q\"", "a\\b", "end\\", "a.b", "é"]);
    let formula = Formula::or(odd.feature_vars().map(|feature| feature.negative().into()));
    assert_eq!(read_selection(&mut Sources::default(), &odd.show(&formula).to_string(), &odd), Ok(formula));
    for target in [Uvl, FeatureIde, Dimacs] {
        assert_eq!(count(&read(target, &target.write(&odd).unwrap()).unwrap(), None), 256);
    }
}

#[test]
fn a_wide_cardinality_is_written_with_helpers() {
    let children: Vec<String> = (0..20).map(|at| format!("F{at}")).collect();
    let model = read(Tvl, &format!("root R group [10..10] {{ {} }}", children.join(", "))).unwrap();
    assert_eq!(count(&read(FeatureIde, &FeatureIde.write(&model).unwrap()).unwrap(), None), 184_756);
}

/// A random term over `a`, `b` and `c`, with its value as a fraction for each of their assignments.
fn term(rng: &mut fastrand::Rng, depth: usize, points: &[[i128; 3]]) -> (String, Vec<Option<(i128, i128)>>) {
    if depth == 0 {
        let (at, constant) = (rng.usize(..4), rng.i128(0..4));
        let text = ["a", "b", "c"].get(at).map_or(constant.to_string(), |name| name.to_string());
        return (text, points.iter().map(|point| Some((*point.get(at).unwrap_or(&constant), 1))).collect());
    }
    let right_depth = rng.usize(..depth);
    let ((left, lefts), (right, rights)) = (term(rng, depth - 1, points), term(rng, right_depth, points));
    let operator = rng.choice(["+", "-", "*", "/", "min", "floor"]).unwrap();
    let apply = |((p, q), (r, s)): ((i128, i128), (i128, i128))| match operator {
        "+" => Some((p * s + r * q, q * s)),
        "-" => Some((p * s - r * q, q * s)),
        "*" => Some((p * r, q * s)),
        "/" => (r != 0).then(|| (p * s * r.signum(), q * r.abs())),
        "min" => Some(if p * s <= r * q { (p, q) } else { (r, s) }),
        _ => Some(((p * s + r * q).div_euclid(q * s), 1)),
    };
    let text = match operator {
        "min" => format!("min({left}, {right})"),
        "floor" => format!("floor({left} + {right})"),
        _ => format!("({left} {operator} {right})"),
    };
    (text, lefts.into_iter().zip(rights).map(|(left, right)| left.zip(right).and_then(apply)).collect())
}

#[test]
fn arithmetic_agrees_with_fractions() {
    let points: Vec<[i128; 3]> = (0..24).map(|at| [at % 4 - 1, at / 4 % 3, at / 12 + 1]).collect();
    for seed in 0..300 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let ((left, lefts), (right, rights)) = (term(rng, 2, &points), term(rng, 1, &points));
        let relations =
            [("==", &[0][..]), ("!=", &[-1, 1]), ("<", &[-1]), ("<=", &[-1, 0]), (">", &[1]), (">=", &[0, 1])];
        let (relation, signs) = rng.choice(relations).unwrap();
        let holds = |at: &usize| {
            lefts[*at].zip(rights[*at]).is_some_and(|((p, q), (r, s))| signs.contains(&(p * s - r * q).signum()))
        };
        let expected: BTreeSet<_> =
            (0..points.len()).filter(holds).map(|at| points[at].map(|value| value.to_string())).collect();
        let text =
            format!("root R {{ int a in [-1..2]; int b in [0..2]; int c in [1..2]; {left} {relation} {right}; }}");
        let model = read(Tvl, &text).unwrap();
        let assignments =
            (0..1 << model.var_count()).map(|bits| (0..model.var_count()).map(|at| bits >> at & 1 == 1).collect());
        let products = assignments.filter(|values: &Vec<bool>| model.allows(values));
        let found: BTreeSet<_> =
            products.map(|values| [0, 1, 2].map(|at| model.values()[at].text(&values).unwrap())).collect();
        assert_eq!(found, expected, "{text}");
    }
}

#[test]
fn a_name_in_quotes_cannot_be_empty() {
    for (format, text) in [(Uvl, "features\n  \"\""), (Tvl, "root \"\"")] {
        let mut sources = Sources::default();
        let file = sources.add("empty", text);
        assert!(format.parse(&mut sources, file).unwrap_err().message.contains("no name"), "{text}");
    }
}
