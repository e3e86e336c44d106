//! Splits what is left of a formula into parts that share no variable, and picks a variable to decide in each.
//!
//! A component is known by its variables and by those of its clauses that have lost a literal: the other clauses
//! follow from the variables. Binary clauses only link variables, so a clique of them, such as an alternative
//! group, is walked as one link and not pair by pair. A wide sum without an outcome counts as a shortened clause,
//! numbered after the real ones.

use std::ops::Range;

use super::sums::Sum;
use crate::{Cnf, Lit, Propagator, Var};

const SMALLEST_CLIQUE: usize = 5;
const FREE: u32 = u32::MAX;

#[derive(Clone)]
pub(super) struct Component {
    /// In [`Splitter::vars`], ascending.
    pub vars: Range<usize>,
    shortened: Range<usize>,
    pub best: Var,
}

/// The result of one split. Splits are discarded in reverse order.
pub(super) struct Split {
    pub components: Range<usize>,
    /// The variables left in no clause.
    pub free: Range<usize>,
    vars_before: usize,
    shortened_before: usize,
}

#[derive(Clone, Default)]
struct Links {
    neighbours: Vec<Var>,
    cliques: Vec<u32>,
    /// Each with the literal that was last seen to satisfy it.
    clauses: Vec<(u32, Lit)>,
    sums: Vec<u32>,
}

pub(super) struct Splitter {
    links: Vec<Links>,
    cliques: Vec<Vec<Var>>,
    long: Cnf,
    sums: Vec<Sum>,
    priority: Vec<f32>,
    activity: Vec<f32>,
    conflicts: u32,
    /// The split in which each variable, clique and clause was last seen.
    epoch: u64,
    var_seen: Vec<u64>,
    clique_seen: Vec<u64>,
    clause_seen: Vec<u64>,
    /// By variable: its component in the current split, and the number of open clauses that hold it.
    owner: Vec<u32>,
    degree: Vec<u32>,
    queue: Vec<Var>,
    vars: Vec<Var>,
    shortened: Vec<u32>,
    components: Vec<Component>,
    work: u64,
}

impl Splitter {
    /// The variables of the whole formula are at `0..cnf.var_count()`.
    pub fn new(cnf: &Cnf, sums: Vec<Sum>) -> Splitter {
        let var_count = cnf.var_count();
        let mut links = vec![Links::default(); var_count];
        let mut long = Cnf::new(var_count);
        for clause in cnf.clauses() {
            if let [a, b] = *clause {
                links[a.var().index()].neighbours.push(b.var());
                links[b.var().index()].neighbours.push(a.var());
            } else {
                clause.iter().for_each(|&lit| links[lit.var().index()].clauses.push((long.clause_count() as u32, lit)));
                long.add_clause(clause.iter().copied());
            }
        }
        for (index, sum) in sums.iter().enumerate() {
            sum.vars().for_each(|var| links[var.index()].sums.push(index as u32));
        }
        let cliques = extract_cliques(&mut links);
        Splitter {
            priority: Vec::new(),
            activity: vec![0.0; var_count],
            conflicts: 0,
            epoch: 0,
            var_seen: vec![0; var_count],
            clique_seen: vec![0; cliques.len()],
            clause_seen: vec![0; long.clause_count() + sums.len()],
            owner: vec![0; var_count],
            degree: vec![0; var_count],
            queue: Vec::new(),
            vars: cnf.vars().collect(),
            shortened: Vec::new(),
            components: Vec::new(),
            work: 0,
            links,
            cliques,
            long,
            sums,
        }
    }

    pub fn sums(&self) -> &[Sum] {
        &self.sums
    }

    /// Sets of variables that a clause or a clique links.
    pub fn scopes(&self) -> Vec<Vec<Var>> {
        let pairs = self.links.iter().zip(self.long.vars()).flat_map(|(links, var)| {
            links.neighbours.iter().filter(move |&&other| other < var).map(move |&other| vec![other, var])
        });
        let clauses = self.long.clauses().map(|clause| clause.iter().map(|lit| lit.var()).collect());
        pairs.chain(self.cliques.iter().cloned()).chain(clauses).collect()
    }

    /// Discards every split, and from now on favours the variables of least depth.
    pub fn start(&mut self, depths: &[u32], weight: f32) {
        let deepest = depths.iter().copied().max().unwrap_or(0).max(1) as f32;
        self.priority = depths.iter().map(|&depth| weight * (1.0 - depth as f32 / deepest)).collect();
        self.discard(Split { components: 0..0, free: 0..0, vars_before: depths.len(), shortened_before: 0 });
    }

    pub fn work(&self) -> u64 {
        self.work
    }

    pub fn vars(&self, range: Range<usize>) -> &[Var] {
        &self.vars[range]
    }

    pub fn component(&self, index: usize) -> Component {
        self.components[index].clone()
    }

    /// Favours the variables of recent conflicts.
    pub fn note_conflict(&mut self, propagator: &Propagator) {
        for lit in propagator.conflict().map_or(&[][..], |clause| propagator.clause(clause)) {
            self.activity[lit.var().index()] += 1.0;
        }
        self.conflicts = self.conflicts.wrapping_add(1);
        if self.conflicts.is_multiple_of(256) {
            self.activity.iter_mut().for_each(|activity| *activity *= 0.5);
        }
    }

    /// Two components with equal keys are the same formula.
    pub fn write_key(&self, component: &Component, propagator: &Propagator, key: &mut Vec<u8>) {
        key.clear();
        write_gaps(key, self.vars[component.vars.clone()].iter().map(|var| var.index() as u32));
        key.push(0);
        let shortened = &self.shortened[component.shortened.clone()];
        write_gaps(key, shortened.iter().copied());
        for sum in shortened.iter().rev().map_while(|&index| (index as usize).checked_sub(self.long.clause_count())) {
            key.push(0);
            self.sums[sum].write_key(propagator, key);
        }
    }

    pub fn split(&mut self, parent: Range<usize>, propagator: &Propagator) -> Split {
        self.epoch += 1;
        self.work += (4 * parent.len() + self.sums.iter().map(Sum::term_count).sum::<usize>()) as u64;
        let (first, vars_before, shortened_before) = (self.components.len(), self.vars.len(), self.shortened.len());
        let mut end = vars_before;
        let mut free_count = 0;
        for at in parent.clone() {
            let var = self.vars[at];
            if self.var_seen[var.index()] == self.epoch || propagator.value(var).is_some() {
                continue;
            }
            let first_shortened = self.shortened.len();
            self.explore(var, propagator);
            if self.queue.len() == 1 && self.shortened.len() == first_shortened {
                self.owner[var.index()] = FREE;
                free_count += 1;
                continue;
            }
            self.shortened[first_shortened..].sort_unstable();
            let (mut best, mut best_score) = (var, f32::MIN);
            for &member in &self.queue {
                let index = member.index();
                self.owner[index] = self.components.len() as u32;
                let score = self.priority[index] + self.activity[index] + self.degree[index] as f32;
                if score > best_score || (score == best_score && member < best) {
                    (best, best_score) = (member, score);
                }
            }
            self.components.push(Component { vars: end..end, shortened: first_shortened..self.shortened.len(), best });
            end += self.queue.len();
        }

        // Dealing the variables out in the parent's order keeps each list sorted.
        self.vars.resize(end + free_count, Var::new(0));
        let mut free = end..end;
        for at in parent {
            let var = self.vars[at];
            if self.var_seen[var.index()] == self.epoch {
                let owner = self.owner[var.index()];
                let range = if owner == FREE { &mut free } else { &mut self.components[owner as usize].vars };
                self.vars[range.end] = var;
                range.end += 1;
            }
        }
        Split { components: first..self.components.len(), free, vars_before, shortened_before }
    }

    pub fn discard(&mut self, split: Split) {
        self.components.truncate(split.components.start);
        self.vars.truncate(split.vars_before);
        self.shortened.truncate(split.shortened_before);
    }

    /// Leaves the component of `start` in `queue`, and appends its shortened clauses.
    fn explore(&mut self, start: Var, propagator: &Propagator) {
        let epoch = self.epoch;
        let mut reach = |var: Var, clauses: u32, queue: &mut Vec<Var>| {
            if std::mem::replace(&mut self.var_seen[var.index()], epoch) != epoch {
                self.degree[var.index()] = 0;
                queue.push(var);
            }
            self.degree[var.index()] += clauses;
        };
        let is_open = |var: &&Var| propagator.value(**var).is_none();
        self.queue.clear();
        reach(start, 0, &mut self.queue);
        let mut next = 0;
        while let Some(&var) = self.queue.get(next) {
            next += 1;
            let links = &mut self.links[var.index()];
            self.work += (4 + links.neighbours.len() + links.cliques.len() + links.clauses.len()) as u64;
            links.neighbours.iter().filter(is_open).for_each(|&other| reach(other, 1, &mut self.queue));
            for &clique in &links.cliques {
                if std::mem::replace(&mut self.clique_seen[clique as usize], epoch) != epoch {
                    let members = &self.cliques[clique as usize];
                    self.work += members.len() as u64;
                    let others = members.iter().filter(is_open).count() as u32 - 1;
                    members.iter().filter(is_open).for_each(|&member| reach(member, others, &mut self.queue));
                }
            }
            for &sum in &links.sums {
                let (index, sum) = (self.long.clause_count() + sum as usize, &self.sums[sum as usize]);
                if std::mem::replace(&mut self.clause_seen[index], epoch) != epoch && sum.outcome(propagator).is_none()
                {
                    self.work += 3 * sum.term_count() as u64;
                    sum.vars().filter(|var| is_open(&var)).for_each(|var| reach(var, 1, &mut self.queue));
                    self.shortened.push(index as u32);
                }
            }
            for (index, satisfier) in &mut links.clauses {
                if propagator.is_true(*satisfier)
                    || std::mem::replace(&mut self.clause_seen[*index as usize], epoch) == epoch
                {
                    continue;
                }
                let clause = &self.long[*index as usize];
                self.work += clause.len() as u64;
                if let Some(&lit) = clause.iter().find(|&&lit| propagator.is_true(lit)) {
                    *satisfier = lit;
                    continue;
                }
                let mut open = 0;
                for lit in clause.iter().filter(|&&lit| !propagator.is_false(lit)) {
                    reach(lit.var(), 1, &mut self.queue);
                    open += 1;
                }
                if open < clause.len() {
                    self.shortened.push(*index);
                }
            }
        }
    }
}

/// Ascending numbers as their positive differences, seven bits a byte. No byte of it is zero.
fn write_gaps(key: &mut Vec<u8>, numbers: impl Iterator<Item = u32>) {
    let mut previous = 0;
    for number in numbers {
        let mut gap = number + 1 - previous;
        previous = number + 1;
        while gap >= 0x80 {
            key.push(gap as u8 | 0x80);
            gap >>= 7;
        }
        key.push(gap as u8);
    }
}

/// Greedily moves cliques out of the neighbour lists.
fn extract_cliques(links: &mut [Links]) -> Vec<Vec<Var>> {
    for link in links.iter_mut() {
        link.neighbours.sort_unstable();
        link.neighbours.dedup();
    }
    let mut cliques = Vec::new();
    // By variable, how many members of the growing clique it is next to.
    let mut adjacent = vec![0; links.len()];
    for start in (0..links.len()).map(Var::new) {
        let mut candidates = links[start.index()].neighbours.clone();
        candidates.retain(|other| links[other.index()].neighbours.len() + 1 >= SMALLEST_CLIQUE);
        if candidates.len() + 1 < SMALLEST_CLIQUE {
            continue;
        }
        // Members of a group have about the same degree, which a stray neighbour seldom shares.
        let degree = links[start.index()].neighbours.len();
        candidates.sort_by_key(|other| links[other.index()].neighbours.len().abs_diff(degree));
        let mut clique = Vec::new();
        for candidate in candidates {
            if adjacent[candidate.index()] == clique.len() {
                links[candidate.index()].neighbours.iter().for_each(|other| adjacent[other.index()] += 1);
                clique.push(candidate);
            }
        }
        clique.iter().flat_map(|member| &links[member.index()].neighbours).for_each(|it| adjacent[it.index()] = 0);
        clique.push(start);
        if clique.len() >= SMALLEST_CLIQUE {
            clique.iter().for_each(|member| adjacent[member.index()] = 1);
            for member in &clique {
                links[member.index()].neighbours.retain(|other| adjacent[other.index()] == 0);
                links[member.index()].cliques.push(cliques.len() as u32);
            }
            clique.iter().for_each(|member| adjacent[member.index()] = 0);
            cliques.push(clique);
        }
    }
    cliques
}
