//! Small random formulas and their truth tables, for tests.

use fastrand::Rng;

use crate::{Cnf, Lit, Var};

/// Mostly short clauses, with the equivalences and alternative groups that feature models are full of.
pub fn random_cnf(rng: &mut Rng, max_vars: usize) -> Cnf {
    let vars = rng.usize(1..=max_vars);
    let mut cnf = Cnf::new(vars);
    for _ in 0..rng.usize(0..=vars * 3 / 2) {
        match rng.u32(0..40) {
            0 => cnf.add_clause(random_lits(rng, &cnf, 1)),
            1..=4 => {
                let pair = random_lits(rng, &cnf, 2);
                cnf.add_clause([pair[0], pair[1]]);
                cnf.add_clause([!pair[0], !pair[1]]);
            }
            5..=8 => {
                let size = rng.usize(2..=9);
                let mut members = rng.choose_multiple(cnf.vars(), size);
                rng.shuffle(&mut members);
                let parent = members.swap_remove(0);
                cnf.add_clause(members.iter().map(|member| member.positive()).chain([parent.negative()]));
                let exclusive = rng.bool();
                for (at, member) in members.iter().enumerate() {
                    cnf.add_clause([member.negative(), parent.positive()]);
                    for other in members[..at].iter().filter(|_| exclusive) {
                        cnf.add_clause([member.negative(), other.negative()]);
                    }
                }
            }
            9..=22 => cnf.add_clause(random_lits(rng, &cnf, 2)),
            23..=35 => cnf.add_clause(random_lits(rng, &cnf, 3)),
            _ => cnf.add_clause(random_lits(rng, &cnf, 5)),
        }
    }
    cnf
}

pub fn random_lits(rng: &mut Rng, cnf: &Cnf, count: usize) -> Vec<Lit> {
    (0..count).map(|_| Var::new(rng.usize(..cnf.var_count())).lit(rng.bool())).collect()
}

/// Every model, by trying every assignment.
pub fn models(cnf: &Cnf) -> Vec<Vec<bool>> {
    let assignment = |bits: u32| (0..cnf.var_count()).map(|var| bits >> var & 1 == 1).collect::<Vec<bool>>();
    (0..1 << cnf.var_count()).map(assignment).filter(|values| cnf.holds(values)).collect()
}

/// One pigeon too many for `holes` holes: no model, and no short proof of that.
pub fn pigeons(holes: usize) -> Cnf {
    let mut cnf = Cnf::new((holes + 1) * holes);
    let sits = |pigeon: usize, hole: usize| Var::new(pigeon * holes + hole).positive();
    for pigeon in 0..=holes {
        cnf.add_clause((0..holes).map(|hole| sits(pigeon, hole)));
        for (other, hole) in (0..pigeon).flat_map(|other| (0..holes).map(move |hole| (other, hole))) {
            cnf.add_clause([!sits(pigeon, hole), !sits(other, hole)]);
        }
    }
    cnf
}

/// Unit propagation by sweeping the clauses until nothing changes. `None` is a conflict.
pub fn propagated(cnf: &Cnf, assumed: &[Lit]) -> Option<Vec<Lit>> {
    let mut known = assumed.to_vec();
    loop {
        let before = known.len();
        for clause in cnf.clauses() {
            match clause.iter().filter(|&&lit| !known.contains(&!lit)).collect::<Vec<_>>()[..] {
                [] => return None,
                [&unit] if !known.contains(&unit) => known.push(unit),
                _ => {}
            }
        }
        if known.len() == before {
            known.sort();
            known.dedup();
            return Some(known).filter(|known| !crate::cnf::is_tautology(known));
        }
    }
}
