//! The products that have a cycle which keeps every promise and, if asked, is fair to every process.
//!
//! Inside one component of the union this is the Emerson-Lei fixpoint, with sets of products in
//! place of Booleans, and with dead ends trimmed between its rounds.

use kindred_products::Sets;
use kindred_source::Limit;
use kindred_store::{StateId, Worklist};

use super::components::{Component, Components, Visitor};
use super::table::Table;
use super::{Link, Pairs};
use crate::graph::{Mover, Role};

/// Something that an accepting cycle must do on one of its links.
#[derive(Clone, Copy)]
pub(super) enum Duty {
    Keep(u32),
    /// Let the process move, or pass a state in which it cannot.
    Serve(u8),
    /// Take any link at all.
    Move,
}

struct InnerLink<Set> {
    source: u32,
    target: u32,
    postponed: u32,
    mover: Mover,
    products: Set,
}

/// One component, with its nodes numbered from 0.
struct Inner<Set> {
    states: Vec<StateId>,
    /// In the order of their sources.
    links: Vec<InnerLink<Set>>,
    first_leaving: Vec<u32>,
    /// Positions in `links`, in the order of their targets.
    entering: Vec<u32>,
    first_entering: Vec<u32>,
}

impl<Set> Inner<Set> {
    fn leaving(&self, node: usize) -> &[InnerLink<Set>] {
        &self.links[self.first_leaving[node] as usize..self.first_leaving[node + 1] as usize]
    }

    fn entering(&self, node: usize) -> impl Iterator<Item = &InnerLink<Set>> {
        let positions = &self.entering[self.first_entering[node] as usize..self.first_entering[node + 1] as usize];
        positions.iter().map(|&position| &self.links[position as usize])
    }
}

struct Hunt<'p, 'a, S: Sets, F> {
    pairs: &'p mut Pairs<'a, S>,
    duties: Vec<Duty>,
    /// The products still looked for.
    open: S::Set,
    found: S::Set,
    is_one_product: bool,
    accepted: F,
}

impl<S: Sets> Pairs<'_, S> {
    pub(super) fn duties(&self) -> Vec<Duty> {
        let processes = if self.snapshot.graph.is_fair { self.snapshot.processes } else { 0 };
        let kept = self.table.promises().into_iter().map(Duty::Keep);
        let duties: Vec<Duty> = kept.chain((0..processes).map(|process| Duty::Serve(process as u8))).collect();
        if duties.is_empty() { vec![Duty::Move] } else { duties }
    }

    /// Those of a link's products for which it does the duty.
    #[inline]
    pub(super) fn fulfilling(
        &mut self,
        duty: Duty,
        source: StateId,
        (postponed, mover): (usize, Mover),
        products: S::Set,
    ) -> S::Set {
        match duty {
            Duty::Keep(promise) if self.table.postponements[postponed].contains(&promise) => S::EMPTY,
            Duty::Serve(process)
                if mover.role != Role::Endless && (mover.role == Role::Unknown || mover.process != process) =>
            {
                let edges = self.snapshot.graph.edges(source);
                let starts = edges.filter(|edge| {
                    edge.mover.process == process && matches!(edge.mover.role, Role::Starter | Role::Endless)
                });
                starts.fold(products, |disabled, edge| self.sets.minus(disabled, edge.products))
            }
            _ => products,
        }
    }

    /// Visits the links that stay in the pair's component of the automaton.
    #[inline(always)]
    fn cyclic_links(&mut self, pair: usize, open: S::Set, visit: impl FnMut(&mut S, Link<S::Set>)) {
        let (state, place) = self.parts(pair);
        let here = self.sets.and(self.reached[place][state.index()], open);
        self.links(
            pair,
            here,
            |table: &Table<S::Set>, target| table.component[target] == table.component[place],
            visit,
        );
    }

    /// If `products` is one product, all components in which it accepts are passed to `accepted`.
    pub(super) fn with_accepting_cycle(
        &mut self,
        products: S::Set,
        is_one_product: bool,
        accepted: impl FnMut(&[usize]),
    ) -> Result<S::Set, Limit> {
        let places: Vec<usize> =
            (0..self.table.states()).filter(|&place| self.table.component[place].is_some()).collect();
        let Some(&last) = places.iter().rfind(|&&place| !self.reached[place].is_empty()) else { return Ok(S::EMPTY) };
        let mut components = Components::new((last + 1) << self.shift);
        let mut hunt =
            Hunt { duties: self.duties(), pairs: self, open: products, found: S::EMPTY, is_one_product, accepted };
        for place in places {
            // Most edges lead to later states, so from the end the search seldom has to go deep.
            for state in (0..hunt.pairs.reached[place].len()).rev() {
                if hunt.pairs.reached[place][state] != S::EMPTY && hunt.open != S::EMPTY {
                    components.visit(hunt.pairs.pair(StateId(state as u32), place), &mut hunt)?;
                }
            }
        }
        Ok(hunt.found)
    }

    /// The products for which each duty is done somewhere in the component. For one product that is enough.
    fn doing_all_duties(&mut self, component: &Component, duties: &[Duty], open: S::Set) -> Result<S::Set, Limit> {
        let (mut done, mut links) = (vec![S::EMPTY; duties.len()], Vec::new());
        for &pair in component.nodes {
            self.pace()?;
            self.cyclic_links(pair, open, |_, link| links.extend(component.position(link.target).map(|_| link)));
            for link in links.drain(..) {
                for (&duty, done) in duties.iter().zip(&mut done).filter(|(_, done)| **done != open) {
                    let doing =
                        self.fulfilling(duty, self.parts(pair).0, (link.arc.postponed, link.edge.mover), link.products);
                    *done = self.sets.or(*done, doing);
                }
            }
            if done.iter().all(|&done| done == open) {
                break;
            }
        }
        Ok(done.into_iter().fold(open, |all, done| self.sets.and(all, done)))
    }

    fn inner(&mut self, component: &Component, products: S::Set) -> Result<Inner<S::Set>, Limit> {
        let (mut links, mut first_leaving) = (Vec::new(), vec![0]);
        for (source, &pair) in component.nodes.iter().enumerate() {
            self.pace()?;
            self.cyclic_links(pair, products, |_, Link { target, products, arc, edge }| {
                let link = |target| InnerLink {
                    source: source as u32,
                    target: target as u32,
                    postponed: arc.postponed as u32,
                    mover: edge.mover,
                    products,
                };
                links.extend(component.position(target).map(link));
            });
            first_leaving.push(u32::try_from(links.len()).map_err(|_| Limit::Memory)?);
        }
        self.budget.check_room((links.len() * 4 + component.nodes.len() * (16 + 2 * size_of::<S::Set>())) as u64)?;
        let (mut first_entering, mut entering) = (vec![0u32; component.nodes.len() + 1], vec![0; links.len()]);
        links.iter().for_each(|link| first_entering[link.target as usize] += 1);
        (1..first_entering.len()).for_each(|node| first_entering[node] += first_entering[node - 1]);
        for (position, link) in links.iter().enumerate() {
            first_entering[link.target as usize] -= 1;
            entering[first_entering[link.target as usize] as usize] = position as u32;
        }
        let states = component.nodes.iter().map(|&pair| self.parts(pair).0).collect();
        Ok(Inner { states, links, first_leaving, entering, first_entering })
    }

    fn really_cycling(&mut self, inner: &Inner<S::Set>, duties: &[Duty], products: S::Set) -> Result<S::Set, Limit> {
        let mut alive = vec![products; inner.states.len()];
        // A duty needs no second round if nothing has changed since its first, nor then.
        let (mut duties_in_turn, mut unchanged) = (duties.iter().cycle(), 0);
        self.trim(inner, &mut alive)?;
        while unchanged < duties.len() {
            let duty = *duties_in_turn.next().expect("there is a duty");
            let reaching = self.reaching(inner, &alive, duty)?;
            if reaching == alive {
                unchanged += 1;
            } else {
                (alive, unchanged) = (reaching, 0);
                self.trim(inner, &mut alive)?;
            }
        }
        Ok(alive.into_iter().fold(S::EMPTY, |all, alive| self.sets.or(all, alive)))
    }

    /// Takes from each node the products that cannot go on from it.
    fn trim(&mut self, inner: &Inner<S::Set>, alive: &mut [S::Set]) -> Result<(), Limit> {
        // Nodes are in depth-first order, so successors tend to come later.
        let (mut unsure, last) = (Worklist::default(), alive.len() - 1);
        (0..alive.len()).filter(|&node| alive[node] != S::EMPTY).for_each(|node| unsure.insert(last - node));
        while let Some(node) = unsure.pop().map(|reversed| last - reversed) {
            self.pace()?;
            let mut stuck = alive[node];
            for link in inner.leaving(node) {
                if stuck != S::EMPTY {
                    let going_on = self.sets.and(link.products, alive[link.target as usize]);
                    stuck = self.sets.minus(stuck, going_on);
                }
            }
            if stuck != S::EMPTY {
                alive[node] = self.sets.minus(alive[node], stuck);
                inner.entering(node).for_each(|link| unsure.insert(last - link.source as usize));
            }
        }
        Ok(())
    }

    /// By node, the products that can get from it to a link that does the duty, staying alive.
    fn reaching(&mut self, inner: &Inner<S::Set>, alive: &[S::Set], duty: Duty) -> Result<Vec<S::Set>, Limit> {
        let mut reaching = vec![S::EMPTY; alive.len()];
        // The earliest found goes first, so that arrivals merge.
        let (mut ranks, mut ranked, mut waiting) = (vec![u32::MAX; alive.len()], Vec::new(), Worklist::default());
        let mut arrive = |sets: &mut S,
                          reaching: &mut [S::Set],
                          waiting: &mut Worklist,
                          ranked: &mut Vec<usize>,
                          node: usize,
                          products| {
            let arriving = sets.and(products, alive[node]);
            let joined = sets.or(reaching[node], arriving);
            if std::mem::replace(&mut reaching[node], joined) != joined {
                if ranks[node] == u32::MAX {
                    ranks[node] = ranked.len() as u32;
                    ranked.push(node);
                }
                waiting.insert(ranks[node] as usize);
            }
        };
        for link in &inner.links {
            self.pace()?;
            let (source, staying) = (link.source as usize, self.sets.and(link.products, alive[link.target as usize]));
            if staying != S::EMPTY {
                let doing = self.fulfilling(duty, inner.states[source], (link.postponed as usize, link.mover), staying);
                arrive(&mut self.sets, &mut reaching, &mut waiting, &mut ranked, source, doing);
            }
        }
        while let Some(node) = waiting.pop().map(|rank| ranked[rank]) {
            self.pace()?;
            for link in inner.entering(node) {
                let products = self.sets.and(link.products, reaching[node]);
                arrive(&mut self.sets, &mut reaching, &mut waiting, &mut ranked, link.source as usize, products);
            }
        }
        Ok(reaching)
    }
}

impl<S: Sets, F: FnMut(&[usize])> Visitor for Hunt<'_, '_, S, F> {
    type Error = Limit;

    #[inline(always)]
    fn successors(&mut self, pair: usize, successors: &mut Vec<usize>) -> Result<(), Limit> {
        let first = successors.len();
        self.pairs.cyclic_links(pair, self.open, |_, link| successors.push(link.target));
        successors[first..].iter().for_each(|&next| self.pairs.snapshot.graph.prefetch(self.pairs.parts(next).0));
        self.pairs.pace()
    }

    fn found(&mut self, component: Component) -> Result<(), Limit> {
        let mut products = self.pairs.doing_all_duties(&component, &self.duties, self.open)?;
        if products == S::EMPTY {
            return Ok(());
        }
        if S::WORDS > 0 && !self.is_one_product && component.nodes.len() > 1 {
            let inner = self.pairs.inner(&component, products)?;
            products = self.pairs.really_cycling(&inner, &self.duties, products)?;
        }
        self.found = self.pairs.sets.or(self.found, products);
        if self.is_one_product {
            (self.accepted)(component.nodes);
        } else {
            self.open = self.pairs.sets.minus(self.open, products);
        }
        Ok(())
    }
}
