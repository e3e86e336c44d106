//! A lower bound on the size of a pairwise sample, from the model's two largest alternatives.

use std::cmp::Reverse;

use kindred_source::{Budget, Limit};

use crate::{Cnf, FeatureModel, Finder, Var};

/// More members of a group are not looked at.
const MOST_MEMBERS: usize = 256;
/// A bound below this is not worth finding.
const FEWEST_PAIRS: usize = 1000;

/// Two groups that each allow one member, so every pair of members that go together needs a product of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crowding {
    /// Their positions in the model.
    pub groups: [usize; 2],
    pub products: u64,
}

impl Crowding {
    /// `cnf` must be of `model`, and `features` sorted. There is none where the groups are small.
    pub fn of(model: &FeatureModel, cnf: &Cnf, features: &[Var], budget: &Budget) -> Result<Option<Crowding>, Limit> {
        let members = |children: &[Var]| -> Vec<Var> {
            children.iter().copied().filter(|child| features.binary_search(child).is_ok()).take(MOST_MEMBERS).collect()
        };
        // A shared member can be selected without the group's parent, and so beside another member.
        let is_shared = |&child: &Var| model[child].member_of.len() > 1;
        let mut alternatives: Vec<(usize, Vec<Var>)> = (model.groups().iter().enumerate())
            .filter(|(_, group)| group.max == 1 && !group.children.iter().any(is_shared))
            .map(|(position, group)| (position, members(&group.children)))
            .collect();
        alternatives.sort_by_key(|(_, members)| Reverse(members.len()));
        let [(first, rows), (second, columns), ..] = &alternatives[..] else { return Ok(None) };
        if rows.len() * columns.len() < FEWEST_PAIRS {
            return Ok(None);
        }
        let Some(mut finder) = Finder::new(cnf, budget)? else { return Ok(None) };
        let mut products = 0;
        for row in rows {
            budget.check()?;
            if finder.find(&[row.positive()])? {
                finder.fix(row.positive());
                for column in columns {
                    products += u64::from(finder.is_possible(&[column.positive()])?);
                }
                finder.release_to(0);
            }
        }
        Ok((products >= FEWEST_PAIRS as u64).then_some(Crowding { groups: [*first, *second], products }))
    }
}
