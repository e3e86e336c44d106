//! Feature guards, on each product and on its projection.

use kindred_reference::Reference;

use crate::{explore, read};

const HEAD: &str = "typedef features { bool A; bool B }; features f; byte x; chan c = [0] of {bit};\n";

/// For the products `!A && !B`, `!A && B`, `A && !B` and `A && B`: `d`eadlock, `a`ssertion or `-`.
#[test]
fn a_guard_labels_the_next_statement() {
    for (expected, body) in [
        ("d-d-", "gd :: f.A -> x == 1 :: f.B -> x == 0 dg"),
        ("aadd", "gd :: f.A -> x == 1 :: else -> assert(false) dg"),
        ("d-dd", "if :: f.A -> if :: x == 1 fi :: f.B -> x == 0 fi"),
        ("aaaa", "if :: f.A -> x == 1 :: x == 2 :: else -> assert(false) fi"),
        ("aaa-", "if :: f.A; f.B; x = 1 :: else -> assert(false) fi"),
        ("dd--", "x = 1; f.A; goto L; L: x = 2"),
        ("d---", "do :: f.A -> break :: f.B -> atomic { x == 0; break } od"),
        ("---a", "x = f.A + f.B; assert(x < 2)"),
        ("--aa", "if :: f.A -> { x == 1 } unless { assert(false) } :: x = 2 fi"),
        ("aaaa", "{ if :: f.A -> x = 2 fi } unless { assert(false) }"),
        ("-a--", "d_step { if :: f.A -> x = 1 :: f.B -> x = 2 :: else fi }; assert(x != 2)"),
        ("aaaa", "goto L; if :: f.A -> x = 1; L: assert(false) fi"),
    ] {
        let promela = read(&format!("{HEAD}init {{ {body} }}"));
        let outcome = |reference: &Reference| match (reference.can_deadlock(), reference.can_fail()) {
            (true, _) => 'd',
            (_, true) => 'a',
            _ => '-',
        };
        let products = [[false, false], [false, true], [true, false], [true, true]];
        let direct = products.map(|product| outcome(&explore(&promela.model, &product)));
        let projected = products.map(|product| outcome(&explore(&read(&promela.project(&product)).model, &[])));
        assert_eq!([String::from_iter(direct), String::from_iter(projected)], [expected; 2], "{body}");
    }
}

#[test]
fn a_projection_is_written_spins_way() {
    let body = "x = (f.A ; N : 1); do :: f.A -> c!!(!x) :: f.B -> x = 1 :: else od; gd :: f.B -> skip dg";
    let text = format!("{HEAD}#define N 2\n#define big (x > N || f.B)\ninit {{ {body} }} ltl {{ [] x == 1 -> A }}");
    let expected = "/* Product: A && !B */
byte x;
chan c = [0] of { bit };

init {
\tx = (true -> 2 : 1);
\tdo
\t::\tc!!(!x)
\tod;
\tfalse
}

ltl { ([] (x == 1)) -> true }

#define N 2
#define big (x > N || false)
";
    assert_eq!(read(&text).project(&[true, false]), expected);
}
