//! Branches, guards and calls.

use super::Compiler;
use super::opcode::Opcode;
use super::operands::{Operands, malformed};
use super::symbols::Scope;
use crate::error::{Result, bail, error};
use crate::program::End;
use crate::syntax::{Function, Operand};

impl<'a> Compiler<'a> {
    pub fn branch(
        &mut self,
        opcode: &mut Opcode,
        guard: Option<&'a Operand<'a>>,
        operands: Operands<'a>,
    ) -> Result<()> {
        opcode.take("uni");
        let [Operand::Name(label)] = operands else {
            return Err(malformed());
        };
        let taken = self.symbols.label(label, &mut self.builder)?;
        let condition = guard.map(|guard| self.source(guard)).transpose()?;
        self.builder.end(|otherwise| match condition {
            Some(condition) => End::Branch {
                condition,
                taken,
                otherwise,
            },
            None => End::Jump(taken),
        });
        Ok(())
    }

    /// A guard becomes a branch around its instruction, so that steps need none.
    pub fn guarded(
        &mut self,
        guard: Option<&'a Operand<'a>>,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let Some(guard) = guard else {
            return body(self);
        };
        let (condition, otherwise) = (self.source(guard)?, self.builder.label());
        self.builder.end(|taken| End::Branch {
            condition,
            taken,
            otherwise,
        });
        body(self)?;
        self.builder.place(otherwise);
        Ok(())
    }

    pub fn leave(&mut self, opcode: &mut Opcode) -> Result<()> {
        opcode.take("uni");
        let end = match (opcode.name, self.calls.last()) {
            ("trap", _) => End::Fail(error!(
                LAUNCH_FAILED,
                "the kernel traps, as `grid.sync()` does in a launch that is not cooperative"
            )),
            ("ret", Some(&(_, caller))) => End::Jump(caller),
            _ => End::Exit,
        };
        self.builder.end(|_| end);
        Ok(())
    }

    pub fn call(&mut self, opcode: &mut Opcode, operands: Operands<'a>) -> Result<()> {
        opcode.take("uni");
        let (results, rest) = match operands {
            [Operand::List(results), rest @ ..] => (&results[..], rest),
            rest => (&[][..], rest),
        };
        let (name, arguments) = match rest {
            [Operand::Name(name)] => (*name, &[][..]),
            [Operand::Name(name), Operand::List(arguments)] => (*name, &arguments[..]),
            _ => return Err(malformed()),
        };
        match self
            .module
            .functions
            .iter()
            .find(|function| function.name == name)
        {
            Some(function) => self.inline(function, results, arguments),
            None if name == "__assertfail" => {
                self.builder
                    .end(|_| End::Fail(error!(ASSERT, "an assertion fails")));
                Ok(())
            }
            None => bail!(
                INVALID_PTX,
                "the simulator cannot call `{name}`, which is not in the module"
            ),
        }
    }

    /// Compiles the callee in place, with its parameters as other names for the caller's variables.
    fn inline(
        &mut self,
        callee: &'a Function<'a>,
        results: Operands<'a>,
        arguments: Operands<'a>,
    ) -> Result<()> {
        if self.calls.iter().any(|&(name, _)| name == callee.name) {
            bail!(
                INVALID_PTX,
                "the simulator cannot run `{}`, which is recursive",
                callee.name
            );
        }
        if results.len() != callee.results.len() || arguments.len() != callee.parameters.len() {
            return Err(malformed());
        }
        let mut parameters = Scope::new();
        let formals = callee.results.iter().chain(&callee.parameters);
        for (formal, actual) in formals.zip(results.iter().chain(arguments)) {
            let Operand::Name(actual) = actual else {
                return Err(malformed());
            };
            parameters.insert(formal.name, self.resolve(actual)?);
        }

        let (callers_scopes, after) = (self.symbols.scopes.split_off(1), self.builder.label());
        self.symbols.scopes.push(parameters);
        self.calls.push((callee.name, after));
        self.scope(&callee.body)?;
        self.calls.pop();
        self.symbols.scopes.splice(1.., callers_scopes);
        self.builder.place(after);
        Ok(())
    }
}
