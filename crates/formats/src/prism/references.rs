//! A property with a name can stand in another one, where it is written like a label.

use kindred_source::Diagnostic;
use rustc_hash::FxHashMap;

use super::error;
use super::syntax::{Kind, Node};

const MAX_DEPTH: usize = 12;
const MAX_SIZE: usize = 100_000;

/// The properties that have names.
#[derive(Default)]
pub struct References(pub FxHashMap<String, Node>);

impl References {
    pub fn written_out(&self, mut node: Node) -> Result<Node, Diagnostic> {
        self.replace(&mut node, 0, &mut 0).map(|()| node)
    }

    fn replace(&self, node: &mut Node, depth: usize, size: &mut usize) -> Result<(), Diagnostic> {
        *size += usize::from(depth > 0);
        let Kind::Label(name) = &node.kind else {
            return node.parts().into_iter().try_for_each(|part| self.replace(part, depth, size));
        };
        let Some(property) = self.0.get(name) else { return Ok(()) };
        if depth == MAX_DEPTH || *size > MAX_SIZE {
            let help = format!("they may nest {MAX_DEPTH} deep, and come to {MAX_SIZE} parts");
            return Err(error(node.span, "properties use each other in a cycle, or too often", "here", help));
        }
        node.kind = property.kind.clone();
        self.replace(node, depth + 1, size)
    }
}
