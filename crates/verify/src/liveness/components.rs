//! Strongly connected components, by the path-based algorithm (Gabow 2000) without recursion.

use kindred_source::{prefer_huge_pages, prefetch};

const DONE: u32 = u32::MAX;

pub struct Components {
    /// By node: 0 if it is new, its position on the stack plus one, or `DONE`.
    numbers: Vec<u32>,
    stack: Vec<usize>,
    /// The stack positions at which the components that may yet merge begin, and whether each has a cycle.
    roots: Vec<(u32, bool)>,
    /// The nodes being visited, each with where its successors begin in `successors`.
    path: Vec<(u32, usize)>,
    successors: Vec<usize>,
}

/// A component that has a cycle.
pub struct Component<'a> {
    pub nodes: &'a [usize],
    numbers: &'a [u32],
    first: u32,
}

impl Component<'_> {
    /// Where the node is in `nodes`, if it is a member.
    #[inline(always)]
    pub fn position(&self, node: usize) -> Option<usize> {
        let position = self.numbers[node].wrapping_sub(self.first + 1) as usize;
        (position < self.nodes.len()).then_some(position)
    }
}

pub trait Visitor {
    type Error;

    fn successors(&mut self, node: usize, successors: &mut Vec<usize>) -> Result<(), Self::Error>;
    fn found(&mut self, component: Component) -> Result<(), Self::Error>;
}

impl Components {
    pub fn new(nodes: usize) -> Self {
        let numbers = vec![0; nodes];
        prefer_huge_pages(numbers.as_ptr(), nodes);
        Self { numbers, stack: Vec::new(), roots: Vec::new(), path: Vec::new(), successors: Vec::new() }
    }

    /// Finds the components that can be reached from `start` and have not been found before.
    #[inline]
    pub fn visit<V: Visitor>(&mut self, start: usize, visitor: &mut V) -> Result<(), V::Error> {
        if self.numbers[start] == 0 {
            self.open(start, visitor)?;
        }
        while let Some(&(position, first_successor)) = self.path.last() {
            if self.successors.len() == first_successor {
                self.close(position, visitor)?;
                continue;
            }
            let next = self.successors.pop().expect("there is one more");
            match self.numbers[next] {
                0 => self.open(next, visitor)?,
                DONE => {}
                number => {
                    while self.roots.pop_if(|root| root.0 >= number).is_some() {}
                    self.roots.last_mut().expect("a node on the stack has a root").1 = true;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn open<V: Visitor>(&mut self, node: usize, visitor: &mut V) -> Result<(), V::Error> {
        let position = self.stack.len() as u32;
        self.numbers[node] = position + 1;
        self.stack.push(node);
        self.roots.push((position, false));
        let first = self.successors.len();
        self.path.push((position, first));
        visitor.successors(node, &mut self.successors)?;
        self.successors[first..].iter().for_each(|&next| prefetch(self.numbers.as_ptr().wrapping_add(next)));
        Ok(())
    }

    #[inline(always)]
    fn close<V: Visitor>(&mut self, position: u32, visitor: &mut V) -> Result<(), V::Error> {
        self.path.pop();
        if let Some((first, has_cycle)) = self.roots.pop_if(|root| root.0 == position) {
            if has_cycle {
                visitor.found(Component { nodes: &self.stack[first as usize..], numbers: &self.numbers, first })?;
            }
            self.stack.drain(first as usize..).for_each(|node| self.numbers[node] = DONE);
        }
        Ok(())
    }
}
