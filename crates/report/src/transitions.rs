//! Edges and locations as their author knows them.

use kindred_model::{Edge, Location, LocationId, MachineId, Presentation};

use crate::{Place, Subject, printable};

const NAME_CHARS: usize = 100;

pub fn state_name(location: &Location) -> String {
    location.names.first().map_or_else(String::new, |name| printable(name, NAME_CHARS))
}

impl Subject<'_> {
    pub fn action(&self, edge: &Edge) -> Option<String> {
        edge.label.as_ref().map(|label| self.model[label.action].name.clone())
    }

    pub fn edge_place(&self, machine: MachineId, source: LocationId, edge: &Edge) -> Place {
        let (place, machine) = (self.place(edge.span), &self.model[machine]);
        if self.model.presentation == Presentation::Statements {
            return place;
        }
        let arrow = self.action(edge).map_or("-->".into(), |action| format!("--{}-->", printable(&action, NAME_CHARS)));
        Place {
            text: format!("{} {arrow} {}", state_name(&machine[source]), state_name(&machine[edge.target])),
            ..place
        }
    }

    /// The state's name, or the first statement that waits there.
    pub fn location_place(&self, location: &Location) -> Place {
        match self.model.presentation {
            Presentation::Statements => self.place(location.edges.first().map_or(location.span, |edge| edge.span)),
            Presentation::Transitions => Place { text: state_name(location), ..self.place(location.span) },
        }
    }
}
