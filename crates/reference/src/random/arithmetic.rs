//! Random models that compute with every operator, on values that the other random models never reach.

use fastrand::Rng;
use kindred_model::{BinaryOp, UnaryOp};

type Convert = fn(i32) -> i32;

/// How many ways a model has to set its variables. With one, ranges alone would give each result.
const SETTINGS: usize = 3;
const TYPES: [(&str, Convert); 4] = [
    ("bit", |value| value & 1),
    ("byte", |value| value & 255),
    ("short", |value| (value as i16).into()),
    ("int", |value| value),
];
const EXTREMES: [i32; 10] = [i32::MIN, -32768, -256, 31, 32, 128, 255, 32767, 1 << 30, i32::MAX];
const UNARY: [(&str, UnaryOp); 3] = [("!", UnaryOp::Not), ("-", UnaryOp::Negate), ("~", UnaryOp::Complement)];
#[rustfmt::skip]
const BINARY: [(&str, BinaryOp); 18] = {
    use BinaryOp::*;
    [
        ("+", Add), ("-", Subtract), ("*", Multiply), ("/", Divide), ("%", Remainder), ("&", BitAnd), ("|", BitOr),
        ("^", BitXor), ("<<", ShiftLeft), (">>", ShiftRight), ("==", Equal), ("!=", NotEqual), ("<", Less),
        ("<=", LessOrEqual), (">", Greater), (">=", GreaterOrEqual), ("&&", And), ("||", Or),
    ]
};

#[derive(Clone)]
struct Term {
    text: String,
    /// For each setting without feature `A`, and then for each with it. A fault has no value.
    values: [Option<i32>; 2 * SETTINGS],
}

/// An fPromela model with the features `A` and `B`, which asserts the value of each of its expressions.
/// Those assertions hold and nothing faults. The last statement fails for exactly the products with `B`.
pub fn arithmetic(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let (mut text, mut settings) = (String::new(), [(); SETTINGS].map(|()| String::new()));
    let mut leaves = vec![Term::new("f.A".to_owned(), |case| Some((case >= SETTINGS).into()))];
    for (ty, fit) in TYPES {
        text += &format!("{ty} one_{ty}, to_{ty}, five_{ty}[5];\n");
        let elements = (0..5).map(|index| format!("five_{ty}[{index}]"));
        let mut cells = Vec::new();
        for name in [format!("one_{ty}")].into_iter().chain(elements) {
            let values = [(); SETTINGS].map(|()| fit(number(rng)));
            for (setting, value) in settings.iter_mut().zip(values) {
                *setting += &format!("; {name} = {}", literal(value));
            }
            cells.push(Term::new(name, |case| Some(values[case % SETTINGS])));
        }
        let element = Term::new(format!("five_{ty}[2 * k]"), |case| cells[1 + case % SETTINGS * 2].values[case]);
        // An array that is never written takes no room in the state.
        let fixed = [(); SETTINGS].map(|()| fit(rng.i32(0..300)));
        text += &format!("{ty} fixed_{ty}[{SETTINGS}] = {{ {} }};\n", fixed.map(|value| value.to_string()).join(", "));
        let constant = Term::new(format!("fixed_{ty}[k]"), |case| Some(fixed[case % SETTINGS]));
        leaves.extend([cells[0].clone(), element, constant]);
    }
    text += "typedef features { bool A; bool B }\nfeatures f;\nbyte k;\nactive proctype p() {\n  if\n";
    for (index, setting) in settings.iter().enumerate() {
        text += &format!("  :: d_step {{ k = {index}{setting} }}\n");
    }
    text += "  fi;\n";
    for _ in 0..12 {
        let term = Term::random(rng, &leaves, 3);
        if term.values.contains(&None) {
            continue;
        }
        let (code, (ty, fit)) = (&term.text, TYPES[rng.usize(..TYPES.len())]);
        let (truth, value) = (term.table(|value| (value != 0).into()), term.table(|value| value));
        text += &format!("  assert({code} == {value});\n");
        text += &format!("  to_{ty} = {code}; assert(to_{ty} == {});\n", term.table(fit));
        text += &format!("  if :: {code} && k < {SETTINGS} -> assert({truth}) :: else -> assert(!{truth}) fi;\n");
    }
    text + "  assert(!f.B)\n}\n"
}

fn number(rng: &mut Rng) -> i32 {
    if rng.u8(..4) == 0 { EXTREMES[rng.usize(..EXTREMES.len())] } else { rng.i32(-3..=7) }
}

fn literal(value: i32) -> String {
    if value == i32::MIN { format!("({} - 1)", value + 1) } else { format!("({value})") }
}

impl Term {
    fn new(text: String, value: impl Fn(usize) -> Option<i32>) -> Self {
        Self { text, values: std::array::from_fn(value) }
    }

    fn random(rng: &mut Rng, leaves: &[Term], depth: u8) -> Self {
        if depth == 0 {
            let constant = (rng.u8(..3) == 0).then(|| number(rng));
            return match constant {
                Some(value) => Self::new(literal(value), |_| Some(value)),
                None => leaves[rng.usize(..leaves.len())].clone(),
            };
        }
        let [a, b, c] = [(); 3].map(|()| rng.u8(..depth)).map(|depth| Self::random(rng, leaves, depth));
        match rng.u8(..8) {
            0 => {
                let (sign, op) = UNARY[rng.usize(..UNARY.len())];
                Self::new(format!("({sign}{})", a.text), |case| Some(op.apply(a.values[case]?)))
            }
            1 => Self::new(format!("({} -> {} : {})", a.text, b.text, c.text), |case| {
                if a.values[case]? != 0 { b.values[case] } else { c.values[case] }
            }),
            _ => {
                let (sign, op) = BINARY[rng.usize(..BINARY.len())];
                Self::new(format!("({} {sign} {})", a.text, b.text), |case| match (op, a.values[case]? != 0) {
                    (BinaryOp::And, false) => Some(0),
                    (BinaryOp::Or, true) => Some(1),
                    _ => op.apply(a.values[case]?, b.values[case]?),
                })
            }
        }
    }

    /// An expression that looks up what `convert` makes of the value.
    fn table(&self, convert: Convert) -> String {
        let [without, with] = [0, SETTINGS].map(|first| {
            let value = |setting: usize| literal(self.values[first + setting].map_or(0, convert));
            (1..SETTINGS).fold(value(0), |rest, setting| format!("(k == {setting} -> {} : {rest})", value(setting)))
        });
        format!("(f.A -> {with} : {without})")
    }
}
