//! Barriers, and the operations in which a warp's lanes take part together.

use super::Compiler;
use super::opcode::Opcode;
use super::operands::{Operands, malformed};
use crate::error::Result;
use crate::program::{Barrier, Collective, End, Exchange, Role, Shuffle, Step};
use crate::registers::Register;

impl<'a> Compiler<'a> {
    pub fn barrier(&mut self, opcode: &mut Opcode, operands: Operands<'a>) -> Result<()> {
        if opcode.take("warp") {
            opcode.require(&[("sync", ())])?;
            let sources = self.sources(operands, 1)?;
            self.gather(
                Exchange::Nothing,
                (Register::SINK, Register::SINK),
                &sources,
            );
            return Ok(());
        }
        opcode.take_any(&["cta", "aligned"]);
        let role = opcode.look_up(|stem| match stem.split_once('.')?.1 {
            "sync" => Some(Role::Wait),
            "arrive" => Some(Role::Arrive),
            "red.popc.u32" => Some(Role::Count),
            "red.and.pred" => Some(Role::All),
            "red.or.pred" => Some(Role::Any),
            _ => None,
        })?;
        let (result, which, vote) = match (role, operands) {
            (Role::Wait | Role::Arrive, which) => (Register::SINK, which, Register::SINK),
            (_, [result, which @ .., vote]) => (self.target(result)?, which, self.source(vote)?),
            _ => return Err(malformed()),
        };
        let (id, threads) = match which {
            [id] => (self.source(id)?, None),
            [id, threads] => (self.source(id)?, Some(self.source(threads)?)),
            _ => return Err(malformed()),
        };
        self.builder.end(|next| {
            End::Barrier(
                Barrier {
                    id,
                    threads,
                    role,
                    vote,
                    result,
                },
                next,
            )
        });
        Ok(())
    }

    pub fn collective(&mut self, opcode: &mut Opcode, operands: Operands<'a>) -> Result<()> {
        let ty = opcode.take_type()?;
        opcode.require(&[("sync", ())])?;
        let exchange = opcode.look_up(|stem| {
            Some(match stem {
                "shfl.up" => Exchange::Shuffle(Shuffle::Up),
                "shfl.down" => Exchange::Shuffle(Shuffle::Down),
                "shfl.bfly" => Exchange::Shuffle(Shuffle::Butterfly),
                "shfl.idx" => Exchange::Shuffle(Shuffle::Index),
                "vote.ballot" => Exchange::Ballot,
                "vote.all" => Exchange::All,
                "vote.any" => Exchange::Any,
                "vote.uni" => Exchange::Uniform,
                "match.any" => Exchange::MatchAny(ty),
                "match.all" => Exchange::MatchAll(ty),
                _ => return None,
            })
        })?;
        let (targets, sources) = operands.split_first().ok_or_else(malformed)?;
        let targets = self.target_pair(targets)?;
        let sources = self.sources(sources, if opcode.name == "shfl" { 4 } else { 2 })?;
        self.gather(exchange, targets, &sources);
        Ok(())
    }

    pub fn active_mask(&mut self, opcode: &mut Opcode, operands: Operands<'a>) -> Result<()> {
        opcode.take_type()?;
        let (target, _) = self.target_and_sources(operands, 0)?;
        self.builder.push(Step::ActiveMask(target));
        Ok(())
    }

    /// The member mask is always the last operand.
    fn gather(
        &mut self,
        exchange: Exchange,
        (result, flag): (Register, Register),
        operands: &[Register],
    ) {
        let members = operands[operands.len() - 1];
        let sources = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(members));
        let collective = Collective {
            exchange,
            members,
            sources,
            result,
            flag,
        };
        self.builder.end(|next| End::Collective(collective, next));
    }
}
