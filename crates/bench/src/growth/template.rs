//! Text that grows with a number.
//!
//! `«body»` repeats its body `n` times, and `«n/10: body»` so often. `‹i+1%n›` is a number, worked out from left to
//! right: `i` counts the innermost repetition, `o` the one around it, and `r` is random.

use crate::Result;

struct Filler {
    size: u64,
    random: fastrand::Rng,
    text: String,
}

pub fn fill(template: &str, size: u64) -> Result<String> {
    let mut filler = Filler { size, random: fastrand::Rng::with_seed(size), text: String::new() };
    filler.write(template, [0, 0])?;
    Ok(filler.text)
}

/// What precedes the `»` that ends a repetition, and what follows it.
fn repeated(text: &str) -> Option<(&str, &str)> {
    let mut depth = 1;
    text.split_once(|character| {
        depth += i32::from(character == '«') - i32::from(character == '»');
        depth == 0
    })
}

impl Filler {
    fn write(&mut self, mut template: &str, counters: [u64; 2]) -> Result<()> {
        while let Some((plain, rest)) = template.split_once(['«', '‹']) {
            self.text += plain;
            if template[plain.len()..].starts_with('‹') {
                let (term, rest) = rest.split_once('›').ok_or("a ‹ has no ›")?;
                let number = self.number(term, counters).ok_or_else(|| format!("`{term}` is no number"))?;
                self.text += &number.to_string();
                template = rest;
            } else {
                let (body, rest) = repeated(rest).ok_or("a « has no »")?;
                let counted = body.split_once(": ").and_then(|(term, body)| Some((self.number(term, counters)?, body)));
                let (count, body) = counted.unwrap_or((self.size, body));
                (0..count).try_for_each(|round| self.write(body, [round, counters[0]]))?;
                template = rest;
            }
        }
        self.text += template;
        Ok(())
    }

    fn number(&mut self, term: &str, [inner, outer]: [u64; 2]) -> Option<u64> {
        const OPERATORS: [char; 5] = ['+', '-', '*', '/', '%'];
        let operators = std::iter::once("+").chain(term.matches(OPERATORS));
        operators.zip(term.split(OPERATORS)).try_fold(0u64, |left, (operator, operand)| {
            let right = match operand {
                "n" => self.size,
                "i" => inner,
                "o" => outer,
                "r" => self.random.u32(..).into(),
                digits => digits.parse().ok()?,
            };
            match operator {
                "+" => left.checked_add(right),
                "-" => left.checked_sub(right),
                "*" => left.checked_mul(right),
                "/" => left.checked_div(right),
                _ => left.checked_rem(right),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repetitions_nest_and_numbers_go_from_left_to_right() {
        assert_eq!(fill("«a: ‹i+1%n›;»«n-1: («2: ‹o*2+i›»)»", 3).unwrap(), "a: 1;a: 2;a: 0;(01)(23)");
        assert!(["«a", "‹i", "‹x›", "‹n/0›"].iter().all(|template| fill(template, 3).is_err()));
    }
}
