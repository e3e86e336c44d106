//! TorXakis models: data types, functions, state automata, sequential processes and connections.
//!
//! The whole language is parsed. Only what the chosen `MODELDEF` reaches is lowered, or refused by name.
//! All of it recurses: call it under [`kindred_source::with_deep_stack`].

mod lexer;
mod lower;
mod parse;
mod syntax;

use crate::syntax::error;
use kindred_model::{Connection, Model};
use kindred_source::{Diagnostic, FileId, Sources, Span};

/// A parsed file.
pub struct Txs {
    definitions: syntax::Definitions,
    file: FileId,
}

pub struct Design {
    pub model: Model,
    /// Those that a tester can use, by name. A fault in one does not stop the model from being used.
    pub connections: Vec<(String, Result<Connection, Diagnostic>)>,
    pub warnings: Vec<Diagnostic>,
}

pub fn read(sources: &Sources, file: FileId) -> Result<Txs, Diagnostic> {
    let definitions = parse::definitions(&sources[file].text, file)?;
    if definitions.models.is_empty() {
        let help = "if the model is spread over several files, join them into one";
        return Err(error(Span::new(file, 0..0), "the file has no MODELDEF", help));
    }
    Ok(Txs { definitions, file })
}

impl Txs {
    /// Of its `MODELDEF`s.
    pub fn names(&self) -> Vec<String> {
        self.definitions.models.iter().map(|model| model.name.text.clone()).collect()
    }

    pub fn lower(&self, position: usize) -> Result<Design, Diagnostic> {
        lower::design(&self.definitions, &self.definitions.models[position], self.file)
    }
}
