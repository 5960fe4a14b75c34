//! Loads, stores, atomics and conversions of addresses.

use super::Compiler;
use super::opcode::Opcode;
use super::operands::{Operands, malformed};
use crate::error::Result;
use crate::operations::{Atomic, unary};
use crate::program::{Action, LOCAL_WINDOW, SHARED_WINDOW, Space, Step, Transfer, window_of};
use crate::registers::Register;
use crate::syntax::Operand;

const SPACES: &[(&str, Space)] = &[
    ("global", Space::Global),
    ("const", Space::Global),
    ("shared", Space::Window(SHARED_WINDOW)),
    ("shared::cta", Space::Window(SHARED_WINDOW)),
    ("local", Space::Window(LOCAL_WINDOW)),
    ("param", Space::Generic),
];

/// Modifiers of a load that is meant to see other threads' stores.
const POLLING: &[&str] = &["volatile", "relaxed", "acquire", "cv", "cg"];

/// Orderings, scopes and cache hints, which change nothing where one step runs at a time.
#[rustfmt::skip]
const HINTS: &[&str] = &[
    "weak", "release", "acq_rel", "cta", "gpu", "nc", "ca", "cs", "lu", "wb", "wt",
    "L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last",
    "L1::no_allocate", "L2::64B", "L2::128B", "L2::256B",
];

impl<'a> Compiler<'a> {
    pub fn load(&mut self, opcode: &mut Opcode, operands: Operands<'a>) -> Result<()> {
        let [targets, address] = operands else {
            return Err(malformed());
        };
        let targets = targets.elements().iter().map(|target| self.target(target));
        let targets = targets.collect::<Result<_>>()?;
        let polls = opcode.take_any(POLLING);
        self.transfer(opcode, Action::Load { polls }, address, targets)
    }

    pub fn store(&mut self, opcode: &mut Opcode, operands: Operands<'a>) -> Result<()> {
        let [address, values] = operands else {
            return Err(malformed());
        };
        let values = self.sources(values.elements(), values.elements().len())?;
        self.transfer(opcode, Action::Store, address, values)
    }

    pub fn atomic(&mut self, opcode: &mut Opcode, operands: Operands<'a>) -> Result<()> {
        let atomic = opcode.require(Atomic::NAMES)?;
        let (old, address, sources) = match (opcode.name, operands) {
            ("atom", [old, address, sources @ ..]) => (self.target(old)?, address, sources),
            ("red", [address, sources @ ..]) => (Register::SINK, address, sources),
            _ => return Err(malformed()),
        };
        let sources = self.sources(
            sources,
            if atomic == Atomic::CompareAndSwap {
                2
            } else {
                1
            },
        )?;
        let action = Action::Atomic(atomic, [sources[0], sources[sources.len() - 1]]);
        self.transfer(opcode, action, address, vec![old])
    }

    pub fn convert_address(&mut self, opcode: &mut Opcode, operands: Operands<'a>) -> Result<()> {
        opcode.take_type()?;
        let operation = match (opcode.take("to"), opcode.require(SPACES)?) {
            (true, Space::Window(window)) => {
                unary(move |generic: u64| generic.wrapping_sub(window))
            }
            (false, Space::Window(window)) => unary(move |offset: u32| window + u64::from(offset)),
            _ => unary(|address: u64| address),
        };
        self.plain(operation, operands)
    }

    pub fn test_space(&mut self, opcode: &mut Opcode, operands: Operands<'a>) -> Result<()> {
        let operation = match opcode.require(&[
            ("global", None),
            ("shared", Some(SHARED_WINDOW)),
            ("local", Some(LOCAL_WINDOW)),
        ])? {
            Some(window) => unary(move |address| window_of(address) == window),
            None => unary(|address| !matches!(window_of(address), SHARED_WINDOW | LOCAL_WINDOW)),
        };
        self.plain(operation, operands)
    }

    fn transfer(
        &mut self,
        opcode: &mut Opcode,
        action: Action,
        address: &'a Operand<'a>,
        values: Vec<Register>,
    ) -> Result<()> {
        opcode.take_any(POLLING);
        opcode.take_any(HINTS);
        // The host sees an access at the system's scope in order, whatever ordering it asks for.
        let fence = opcode.take("sys");
        let element = opcode.take_type()?;
        let space = opcode.choose(SPACES).unwrap_or(Space::Generic);
        let count = opcode.choose(&[("v2", 2), ("v4", 4)]).unwrap_or(1);
        if count * element.bytes() > 16 {
            return Err(opcode.unsupported());
        }
        if values.len() != count {
            return Err(malformed());
        }
        let ((base, offset), line) = (self.address(address)?, self.builder.line);
        let transfer = Step::Transfer(Transfer {
            action,
            space,
            base,
            offset,
            element,
            values,
            line,
        });
        let fence = || fence.then_some(Step::Fence);
        for step in [fence(), Some(transfer), fence()].into_iter().flatten() {
            self.builder.push(step);
        }
        Ok(())
    }
}
