//! An opcode whose modifiers are ticked off one by one, so that none is silently ignored.

use crate::error::{Error, Result, error};
use crate::syntax::Type;

pub struct Opcode<'a> {
    text: &'a str,
    pub name: &'a str,
    modifiers: Vec<&'a str>,
}

impl<'a> Opcode<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut parts = text.split('.');
        let name = parts.next().unwrap_or(text);
        Self {
            text,
            name,
            modifiers: parts.collect(),
        }
    }

    pub fn take(&mut self, modifier: &str) -> bool {
        self.take_any(&[modifier])
    }

    /// Takes all of these that are present, and tells whether any was.
    pub fn take_any(&mut self, modifiers: &[&str]) -> bool {
        let before = self.modifiers.len();
        self.modifiers
            .retain(|present| !modifiers.contains(present));
        self.modifiers.len() < before
    }

    /// Takes the first modifier in the table that is present, and gives its meaning.
    pub fn choose<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        table
            .iter()
            .find(|(modifier, _)| self.take(modifier))
            .map(|&(_, meaning)| meaning)
    }

    pub fn require<T: Copy>(&mut self, table: &[(&str, T)]) -> Result<T> {
        self.choose(table).ok_or_else(|| self.unsupported())
    }

    /// Takes the last type.
    pub fn take_type(&mut self) -> Result<Type> {
        let ty = self.modifiers.pop().and_then(Type::parse);
        ty.ok_or_else(|| self.unsupported())
    }

    /// Takes all remaining modifiers, and looks them up together with the name, as in `mul.wide`.
    pub fn look_up<T>(&mut self, table: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let stem: Vec<_> = std::iter::once(self.name)
            .chain(self.modifiers.drain(..))
            .collect();
        table(&stem.join(".")).ok_or_else(|| self.unsupported())
    }

    pub fn finish(self) -> Result<()> {
        if self.modifiers.is_empty() {
            Ok(())
        } else {
            Err(self.unsupported())
        }
    }

    pub fn unsupported(&self) -> Error {
        error!(
            INVALID_PTX,
            "the simulator does not know the instruction `{}`", self.text
        )
    }
}
