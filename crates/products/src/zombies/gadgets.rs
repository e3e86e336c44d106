//! Encodings whose size is linear in the length of a clause.

use crate::{Cnf, Lit};

/// Up to this length, no helper variable is used.
const SHORT: usize = 6;

pub(super) fn fresh(cnf: &mut Cnf, count: usize) -> Vec<Lit> {
    (0..count).map(|_| cnf.new_var().positive()).collect()
}

/// Makes a clause propagate. Each place in it is given as "it is false" and "it is true".
pub(super) fn close(cnf: &mut Cnf, places: &[(Lit, Lit)]) {
    if places.len() <= SHORT {
        for (at, &(_, truth)) in places.iter().enumerate() {
            let others = places.iter().enumerate().filter(|&(other, _)| other != at);
            cnf.add_clause(others.map(|(_, &(falsity, _))| !falsity).chain([truth]));
        }
        return;
    }
    // A block stands in the rest of the clause as one place: false if all of it is, true if the rest is false.
    let mut blocks = Vec::new();
    for block in places.chunks(SHORT - 1) {
        let (all_false, rest_false) = (cnf.new_var().positive(), cnf.new_var().positive());
        close(cnf, &[block, &[(rest_false, all_false)]].concat());
        blocks.push((all_false, rest_false));
    }
    close(cnf, &blocks);
}

/// While `condition` holds, at most one of `lits` does.
pub(super) fn at_most_one(cnf: &mut Cnf, condition: Option<Lit>, lits: &[Lit]) {
    if lits.len() < SHORT {
        for (at, &lit) in lits.iter().enumerate() {
            lits[..at]
                .iter()
                .for_each(|&other| cnf.add_clause([!lit, !other].into_iter().chain(condition.map(|it| !it))));
        }
        return;
    }
    let mut blocks = Vec::new();
    for block in lits.chunks(SHORT - 2) {
        let any = cnf.new_var().positive();
        block.iter().for_each(|&lit| cnf.add_clause([!lit, any]));
        at_most_one(cnf, condition, block);
        blocks.push(any);
    }
    at_most_one(cnf, condition, &blocks);
}
