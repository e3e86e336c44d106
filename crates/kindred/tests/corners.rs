//! Rare constructs, each of which must give the same answer with and without reductions.

mod program;

use program::Desk;

/// The violating products of each property, in a family with the one feature `A`.
#[track_caller]
fn violating(body: &str, expected: &[&str]) {
    let desk = Desk::with(&[("m.pml", &format!("typedef features {{ bool A }}; features f;\n{body}"))]);
    for flag in ["", "--unreduced"] {
        let answer = desk.json(&format!("check m.pml {flag}"), expected.iter().any(|&set| set != "false").into());
        let results = answer["results"].as_array().unwrap();
        let found: Vec<_> = results.iter().map(|result| &result["violating"]["expression"]).collect();
        assert_eq!(found, expected, "{flag}");
    }
}

#[test]
fn a_property_sees_timeout_where_nothing_else_can_move() {
    violating(
        "byte x; active proctype p() { byte own; x = 1; own = 1; timeout; end: do :: f.A -> x = 2 od }
        ltl { [] (timeout -> x == 2) } ltl { <> timeout } ltl { <>[] timeout } ltl { [] (timeout -> x == 1) }
        never { do :: timeout -> break :: else od }",
        &["false", "true", "false", "A", "false", "true"],
    );
}

#[test]
fn a_short_loop_inside_an_atomic_step_is_not_unrolled_far() {
    let model =
        "byte x, y; active proctype p() { do :: atomic { x = 0; do :: x = 1; x = 2 :: break od }; y = 1 - y od }
        ltl often { []<> (y == 1) }";
    let desk = Desk::with(&[("m.pml", model)]);
    assert!(desk.run("check m.pml --property often", 1).out.lines().count() < 60);
    assert!(desk.json("explore m.pml", 0)["transitions"].as_u64().unwrap() < 100);
}

#[test]
fn a_value_that_is_only_printed_keeps_its_faults() {
    for shown in [r#"printf("%d", a[i + f.A])"#, "printm(a[i + f.A])", r#"printf("%d", 4 / (i - f.A))"#] {
        violating(&format!("mtype = {{ M }}; mtype a[2]; init {{ byte i; i++; {shown} }}"), &["A"]);
    }
    violating(r#"byte a[2]; init { printf("%d", a[2]) }"#, &["true"]);
    violating(r#"byte a[2]; init { printf("no conversion", a[2]) }"#, &["true"]);
}

#[test]
fn a_channel_variable_that_only_a_trace_block_reads_is_kept() {
    let model = "chan c = [1] of {byte}; chan d = [1] of {byte}; init { if :: f.A -> d = c :: else fi; c!1 }";
    violating(&format!("{model} trace {{ end: d!2 }}"), &["A"]);
}

#[test]
fn a_receive_with_too_few_fields_faults_only_when_it_takes_a_message() {
    violating("chan c = [1] of {byte, byte}; init { end: c?_ }", &["false"]);
    violating("chan c = [1] of {byte, byte}; init { c!f.A,0; end: c?1 }", &["A"]);
}

#[test]
fn slips_that_spin_passes_over_are_accepted() {
    violating(
        "typedef T { byte a = 3 }; T g = 7; init { T l[2] = 9; skip; T m = 1; assert(g.a + l[1].a + m.a == 9) }",
        &["false"],
    );
    violating("init { byte x = 2*/* three */3\n /* x++ /* one more */ */\n assert(x == 6) }", &["false"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_small_address_space_is_enough_for_a_small_model() {
    for kibibytes in [100_000, 220_000] {
        let output =
            Desk::with(&[]).shell(&format!("ulimit -v {kibibytes}; RUST_BACKTRACE=0 kindred check vending.pml"));
        assert!(output.contains("served: violated by 3 of 12 products"), "{output}");
    }
}
