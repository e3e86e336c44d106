//! Plain Promela. The counts and verdicts in `semantics/spin.tsv` and below are those of Spin 6.5.2.

use std::fs;
use std::path::Path;

use kindred_formats::promela::{self, Options};
use kindred_model::Requirement;
use kindred_reference::{Fairness, Verdict};
use kindred_source::Sources;

use crate::{explore, is_safe, read, read_into, try_read};

#[test]
fn counts_and_verdicts_are_spins() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/promela/semantics");
    for row in fs::read_to_string(folder.join("spin.tsv")).unwrap().lines().skip(1) {
        let [file, check, name, fairness, verdict, errors, states, transitions] = Vec::from_iter(row.split('\t'))[..]
        else {
            panic!("malformed row {row}");
        };
        let model = read(&fs::read_to_string(folder.join(file)).unwrap()).model;
        let name = if check == "never" { check } else { name };
        let requirement = match check {
            "safety" => &Requirement::Safety,
            "non-progress" => &Requirement::Progress,
            _ => &model.properties.iter().find(|property| property.name == name).unwrap().requirement,
        };
        let reference = explore(&model, &[]);
        let found = reference.check(requirement, if fairness == "weak" { Fairness::Weak } else { Fairness::None });
        assert_eq!(found, if verdict == "holds" { Verdict::Holds } else { Verdict::Violated }, "{row}");
        if check == "safety" {
            let found = [reference.can_fail(), reference.can_deadlock(), reference.can_fault()];
            assert_eq!(found, ["assertion", "deadlock", "index"].map(|error| errors.contains(error)), "{row}");
            // Spin goes on after a fault.
            if !reference.can_fault() {
                let counts = [reference.states(), reference.edges() + 1].map(|count| count.to_string());
                assert_eq!(counts, [states, transitions], "{row}");
            }
        }
    }
}

#[test]
fn spins_oddities_are_kept() {
    for (states, text) in [
        (5, "chan c = [1] of {bit}; byte x; init { c!2; c?x; assert(x == 2) }"),
        (5, "chan c = [1] of {bool, bit}; byte x; init { c!2,2; c?x,_; assert(x == 0) }"),
        (5, "chan c = [1] of {byte, byte}; byte x; init { c!2,3; c?<x>; assert(x == 2) }"),
        (12, "byte a_b; init { select(a_b : 1..3) }"),
        (5, "byte x; init { { x = 1; x = 2; x = 3 } unless { goto L }; x = 7; L: x == 1; x = 5 }"),
        (4, "hidden byte h; byte x; init { d_step { h = x; x = h + 1 }; d_step { h = x; x = h + 1 } }"),
        (5, "byte x; inline f(a) { a++; return a + 1 } init { byte y; y = f(x); assert(y == 2) }"),
        (4, "byte x; init { _ = x + 1; _ = 5 }"),
        (3, "mtype:a = {m1, m2}; mtype:b = {n}; mtype = {k}; init { assert(m2 == 1 && n == 1 && k == 1) }"),
        (4, "chan c = [1] of {byte}; init { c!1; c?1 } notrace { c!1; end: c?0 }"),
        (3, "chan c = [1] of {byte}; init { c!1 } trace { c!_ }"),
        (
            19,
            "typedef T { byte a = 1; byte b }; byte n;
             init { do :: n < 2 -> T t; t.a++; byte q[2]; q[0]++; q[1]++; n++;
                          assert(t.a == n + 1 && q[0] == 1 && q[1] == n)
                       :: else -> break od }",
        ),
    ] {
        let model = read(text).model;
        assert_eq!((explore(&model, &[]).states(), is_safe(&model)), (states, true), "{text}");
    }
}

/// Each model ends in an assertion that holds if it was read rightly, and is reached if negating it fails.
fn assert_all_hold(models: &[&str]) {
    for text in models {
        assert!(is_safe(&read(text).model), "{text}");
        let (before, after) = text.rsplit_once("assert(").unwrap();
        assert!(explore(&read(&format!("{before}assert !({after}")).model, &[]).can_fail(), "{text}");
    }
}

#[test]
fn statements_and_data() {
    assert_all_hold(&[
        "init { byte a[3] = {1, 2}; assert(a[0] == 1 && a[2] == 2) }",
        "init { unsigned u : 3 = 9; short s = 32768; assert(u == 1 && s == -32768 && 0x10 == 16 && '\\n' == 10) }",
        "init { int x\n x = 1\n -1\n x = x -\n 2\n assert(x == -1) }",
        "chan c = [1] of {bit}; init { bit x; c\n !x\n assert(len(c) == 0) }",
        "init { byte x = (1 ; 2 : 3); assert(x == 2 && (0 -> 1 : 4) == 4) }",
        "mtype = {a, b}; chan c = [2] of {mtype, byte}; init { byte x; c!a(7); c!b,1; c?a(x); assert(x == 7) }",
        "proctype q(chan d) { d?[2]; assert(!d?[3]) } init { chan c = [1] of {byte, byte}; c!2,3; run q(c) }",
        "typedef T { byte a; byte b[2] }; typedef U { T t[2] }; U u; chan c = [1] of {U};
         proctype q(U v) { assert(v.t[1].a == 3 && v.t[0].b[1] == 2) }
         init { u.t[1].a = 3; u.t[0].b[1] = 2; c!u; c?_,_,2,3,_,_; run q(u) }",
        "typedef M { byte v }; chan c = [2] of {M}; init { M m; byte s; c!2; c!3; for (m in c) { s = s * 10 + m.v }
         assert(s == 23 && len(c) == 2) }",
        "init { byte a[3], i, n; for (i in a) { n++; if :: i == 1 -> break :: else fi }; assert(n == 2) }",
        "proctype q() { end: false } init { byte p; p = run q() + 4; assert(p == 5) }",
        "inline skips(v) { goto out; v = 9; out: v++ } init { byte x; skips(x); skips(x); assert(x == 2) }",
        "byte x; init { { byte x = 4; x++ }; assert(x == 0) }",
        "active proctype a() { b@L; assert(b@L) } active proctype b() { skip; L: end: false }",
        "byte x; active proctype a() { assert(x == 1) } active proctype b() priority 2 { x = 1 }",
    ]);
}

#[test]
fn macros() {
    assert_all_hold(&[
        "#define CAT(a, b) a ## b\n#define N 2\ninit { byte xN = 5; assert(CAT(x, N) == 5 && CAT(, 1) == CAT(1, )) }",
        "#define CAT(a, b) a ## b\n#define J(a, b) CAT(a, b)\n#define N 2\ninit { assert(J(1, N) == 12) }",
        "byte x = 1;\n#define x (x + y)\n#define y 2\ninit { assert(x == 3) }",
        "#define F(a) a * G\n#define G(a) F(a)\n#define F2 F\nbyte G = 3; init { assert(F2(2) == 6 && F(2)(9) == 54) }",
        "#define SUM(a, ...) a + REST(__VA_ARGS__)\n#define REST(a, b) a + b\ninit { assert(SUM(1, 2, (3)) == 6) }",
        "#define SAY(f, rest...) printf(#f, ## rest)\ninit { SAY(a); SAY(%d, 1); assert(__LINE__ == 2) }",
        "#define A 3\n#if defined(A) && !defined B && A > 2 ? 010 == 8 : 1 / 0\n#define R 1\n#elif 1 / 0\n#else\n\
         #bad it's skipped\n#endif\ninit { assert(R == 1) }",
        "#if 0\n#if 1\n#error no\n#else\n#error no\n#endif\n#elif UNKNOWN\n#else\n#define R 2\n#endif\n\
         init { assert(R == 2) }",
        "#define TWICE(s) s; \\ \n s /* a\n b */ ; // c\n#define NONE\n\
         init { byte x; TWICE(\nx++) x++\n NONE x++; assert(x == 4) }",
        "#define A 1\n#undef A\nbyte A = 7; init { assert(A == 7) }",
    ]);
}

#[test]
fn a_constant_overrides_the_files_definition() {
    let text = "#define SIZE 1\ninit { assert(SIZE == 4) }";
    let with = |name: &str| {
        let options = Options { constants: vec![(name.to_owned(), "4".to_owned())], ..Options::default() };
        try_read(&mut Sources::default(), text, &options).unwrap()
    };
    assert!(is_safe(&with("SIZE").model) && with("SIZE").warnings.is_empty());
    assert!(!is_safe(&with("SIZ").model));
    assert_eq!(with("SIZ").warnings[0].help.as_deref(), Some("did you mean `SIZE`?"));
}

#[test]
fn an_include_is_relative_to_its_file_and_must_end() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("lib")).unwrap();
    for (name, text) in [
        ("main.pml", "\u{feff}#include \"lib/a.h\"\r\n#include \"lib/b.h\"\r\ninit { assert(x == 3) }"),
        ("lib/a.h", "#include \"b.h\""),
        ("lib/b.h", "#pragma once\nbyte x = 3"),
        ("cycle.pml", "#include \"cycle.pml\"\n#include \"cycle.pml\""),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let read = |name| {
        let mut sources = Sources::default();
        let file = sources.read(&folder.path().join(name)).unwrap();
        promela::read(&mut sources, file, &Options::default())
    };
    assert!(is_safe(&read("main.pml").unwrap().model));
    assert_eq!(read("cycle.pml").unwrap_err().message, "these files include each other without end");
}

#[test]
fn an_edge_shows_the_users_own_statement() {
    let text = "typedef features { bool A }; features f; byte x, i;
        #define BUMP(v) v = v + 1
        inline clear(v) { v = 0 }
        init { BUMP(x); clear(x); if :: f.A -> x = 1 :: !f.A ->
          x = (2) fi; for (i : 1 .. 2 ) { skip }; goto out; x = 3; out: skip }";
    let mut sources = Sources::default();
    let model = read_into(&mut sources, text).model;
    let edges = model.machines[0].locations.iter().flat_map(|location| &location.edges);
    let shown: std::collections::BTreeSet<_> = edges.map(|edge| sources.text(edge.span)).collect();
    let expected = ["BUMP(x)", "v = 0", "f.A -> x = 1", "x = (2)", "for (i : 1 .. 2 )", "skip", "x = 3", "}"];
    assert_eq!(shown, expected.into());
}
