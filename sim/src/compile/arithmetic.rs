//! Instructions that compute registers from registers.

use super::Compiler;
use super::opcode::Opcode;
use super::operands::{Operands, malformed};
use crate::error::Result;
use crate::operations::{
    Operation, Rounding, binary, compare, convert, float, integer, ternary, unary,
};
use crate::program::Preset;
use crate::registers::Register;
use crate::syntax::{Kind, Operand, Type};

const ROUNDINGS: &[(&str, Rounding)] = &[
    ("rn", Rounding::Nearest),
    ("rz", Rounding::Zero),
    ("rm", Rounding::Down),
    ("rp", Rounding::Up),
];
const ROUNDINGS_TO_WHOLE: &[(&str, Rounding)] = &[
    ("rni", Rounding::Nearest),
    ("rzi", Rounding::Zero),
    ("rmi", Rounding::Down),
    ("rpi", Rounding::Up),
];

impl<'a> Compiler<'a> {
    pub fn arithmetic(&mut self, opcode: &mut Opcode, operands: Operands<'a>) -> Result<()> {
        let ty = opcode.take_type()?;
        if ty.kind == Kind::Float {
            opcode.take_any(&["approx", "full"]);
            let rounding = opcode.choose(ROUNDINGS).unwrap_or(Rounding::Nearest);
            let (flushes, saturates) = (opcode.take("ftz"), opcode.take("sat"));
            let operation = opcode.look_up(|stem| float::operation(stem, ty, rounding))?;
            let (target, sources) = self.target_and_sources(operands, operation.arity)?;
            let sources = self.flushed(flushes, ty, sources);
            self.builder.assign(target, operation, &sources);
            self.polish(target, ty, flushes, saturates);
            return Ok(());
        }
        let carries_out = opcode.take("cc");
        if carries_out || matches!(opcode.name, "addc" | "subc" | "madc") {
            return self.carry_chain(opcode, ty, carries_out, operands);
        }
        let operation = opcode.look_up(|stem| integer::operation(stem, ty))?;
        self.plain(operation, operands)
    }

    /// One target, and a source for each of the operation's inputs.
    pub fn plain(&mut self, operation: Operation, operands: Operands<'a>) -> Result<()> {
        let (target, sources) = self.target_and_sources(operands, operation.arity)?;
        self.builder.assign(target, operation, &sources);
        Ok(())
    }

    pub fn select(&mut self, opcode: &mut Opcode, operands: Operands<'a>) -> Result<()> {
        opcode.take_type()?;
        self.plain(
            ternary(|a: u64, b: u64, first: bool| if first { a } else { b }),
            operands,
        )
    }

    /// Also packs a vector into a wider register, and unpacks one.
    pub fn move_bits(&mut self, opcode: &mut Opcode, operands: Operands<'a>) -> Result<()> {
        let bits = opcode.take_type()?.bits;
        match operands {
            [Operand::List(parts), whole] if matches!(parts.len(), 2 | 4) => {
                let (width, whole) = (bits as usize / parts.len(), self.source(whole)?);
                for (index, part) in parts.iter().enumerate() {
                    let part = self.target(part)?;
                    self.builder.assign(
                        part,
                        unary(move |whole: u64| whole >> (index * width)),
                        &[whole],
                    );
                }
            }
            [whole, Operand::List(parts)] if matches!(parts.len(), 2 | 4) => {
                let (width, whole) = (bits as usize / parts.len(), self.target(whole)?);
                let parts = self.sources(parts, parts.len())?;
                let mut high = parts[parts.len() - 1];
                for &low in parts.iter().rev().skip(1) {
                    let append =
                        binary(move |high: u64, low: u64| high << width | low & ((1 << width) - 1));
                    self.builder.assign(whole, append, &[high, low]);
                    high = whole;
                }
            }
            _ => self.plain(unary(|bits: u64| bits), operands)?,
        }
        Ok(())
    }

    pub fn compare(&mut self, opcode: &mut Opcode, operands: Operands<'a>) -> Result<()> {
        let ty = opcode.take_type()?;
        let number_type = (opcode.name == "set")
            .then(|| opcode.take_type())
            .transpose()?;
        let flushes = opcode.take("ftz");
        let combine = opcode.choose::<fn(bool, bool) -> bool>(&[
            ("and", |a, b| a & b),
            ("or", |a, b| a | b),
            ("xor", |a, b| a ^ b),
        ]);
        let comparison = opcode.look_up(|stem| compare::operation(stem.split_once('.')?.1, ty))?;

        let (targets, sources) = operands.split_first().ok_or_else(malformed)?;
        let (target, opposite) = self.target_pair(targets)?;
        let sources = self.sources(sources, 2 + usize::from(combine.is_some()))?;
        let compared = self.flushed(flushes, ty, sources[..2].to_vec());
        if combine.is_none() && opposite == Register::SINK {
            self.builder.assign(target, comparison, &compared);
        } else {
            // The third source may be one of the targets, so both outcomes are found first.
            let holds = self.builder.compute(comparison, &compared);
            let inputs = [holds, sources.get(2).copied().unwrap_or(holds)];
            let combine = combine.unwrap_or(|outcome, _| outcome);
            let second = self.builder.compute(
                binary(move |holds: bool, other| combine(!holds, other)),
                &inputs,
            );
            self.builder.assign(target, binary(combine), &inputs);
            self.builder.copy(opposite, second);
        }
        if let Some(ty) = number_type {
            let truth = if ty.kind == Kind::Float {
                ty.float_bits(1.0)
            } else {
                u64::MAX
            };
            self.builder.assign(
                target,
                unary(move |holds: bool| truth * u64::from(holds)),
                &[target],
            );
        }
        Ok(())
    }

    pub fn convert(&mut self, opcode: &mut Opcode, operands: Operands<'a>) -> Result<()> {
        let (from, to) = (opcode.take_type()?, opcode.take_type()?);
        let (flushes, saturates) = (opcode.take("ftz"), opcode.take("sat"));
        let rounding = opcode.choose(ROUNDINGS).unwrap_or(Rounding::Nearest);
        let operation = match (
            from.is_integer(),
            to.is_integer(),
            opcode.choose(ROUNDINGS_TO_WHOLE),
        ) {
            (true, true, None) => convert::between_integers(to, from, saturates),
            (true, false, None) => convert::integer_to_float(to, from, rounding),
            (false, true, Some(rounding)) => convert::float_to_integer(to, from, rounding),
            (false, false, Some(rounding)) if to == from => convert::float_to_whole(to, rounding),
            (false, false, None) => convert::between_floats(to, from, rounding),
            _ => return Err(opcode.unsupported()),
        };
        let (target, sources) = self.target_and_sources(operands, 1)?;
        let sources = self.flushed(
            flushes && !from.is_integer() && from.bits == 32,
            from,
            sources,
        );
        self.builder.assign(target, operation, &sources);
        if !to.is_integer() {
            self.polish(target, to, flushes && to.bits == 32, saturates);
        }
        Ok(())
    }

    /// The steps of arithmetic wider than a register: `add.cc`, `addc`, `mad.lo.cc` and the like.
    fn carry_chain(
        &mut self,
        opcode: &mut Opcode,
        ty: Type,
        carries_out: bool,
        operands: Operands<'a>,
    ) -> Result<()> {
        let (subtracts, product) = opcode.look_up(|stem| match stem {
            "add" | "addc" => Some((false, None)),
            "sub" | "subc" => Some((true, None)),
            "mad.lo" | "madc.lo" => Some((false, Some(integer::operation("mul.lo", ty)?))),
            "mad.hi" | "madc.hi" => Some((false, Some(integer::operation("mul.hi", ty)?))),
            _ => None,
        })?;
        let (target, mut terms) =
            self.target_and_sources(operands, 2 + usize::from(product.is_some()))?;
        if let Some(product) = product {
            terms = vec![self.builder.compute(product, &terms[..2]), terms[2]];
        }
        // A card subtracts by adding the complement, so its flag means "no borrow". nvcc's own
        // 128-bit division relies on that.
        if subtracts {
            terms[1] = self.builder.compute(unary(|bits: u64| !bits), &terms[1..]);
        }
        let carry = self.builder.preset(Preset::Carry);
        let carries_in = opcode.name.ends_with('c');
        terms.push(if carries_in {
            carry
        } else {
            self.builder.constant(subtracts.into())
        });
        let sum = self.builder.compute(integer::add_with_carry(), &terms);
        if carries_out {
            self.builder.assign(carry, integer::carry_out(ty), &terms);
        }
        self.builder.copy(target, sum);
        Ok(())
    }

    fn flushed(&mut self, flushes: bool, ty: Type, mut sources: Vec<Register>) -> Vec<Register> {
        if flushes {
            for source in &mut sources {
                *source = self.builder.compute(float::flush(ty), &[*source]);
            }
        }
        sources
    }

    /// Applies `.ftz` and `.sat` to a result.
    fn polish(&mut self, result: Register, ty: Type, flushes: bool, saturates: bool) {
        if flushes {
            self.builder.assign(result, float::flush(ty), &[result]);
        }
        if saturates {
            self.builder.assign(result, float::saturate(ty), &[result]);
        }
    }
}
