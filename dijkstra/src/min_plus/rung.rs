//! The rungs by name, and which of them each kind of processor has.

use std::fmt;

use clap::ValueEnum;
use copycost_common::{Error, Variant, joined};

use super::{cpu, gpu};

/// One step of a ladder of optimisations. Each keeps the gains of those below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Rung {
    /// GPU and CPU: three plain loops
    Naive,
    /// GPU: neighbouring threads read neighbouring cells
    Coalesced,
    /// CPU: a transposed copy, so that both factors are read along rows
    LinearReads,
    /// CPU: four minima that do not wait for each other
    IndependentOperations,
    /// CPU: the widest vector instructions
    Vectors,
    /// GPU and CPU: several results at once, from the same loads
    Registers,
    /// CPU: a register lane for each result
    MoreRegisters,
    /// CPU: asks for cells before they are needed
    Prefetch,
    /// CPU: works in blocks that stay in the caches
    CacheBlocking,
    /// GPU: a block's threads share their loads
    SharedMemory,
}

impl fmt::Display for Rung {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

/// One kind of processor's rungs, lowest first.
pub struct Rungs<Own: 'static> {
    backends: &'static str,
    rungs: &'static [(Rung, Own)],
}

pub const ON_GPU: Rungs<gpu::Rung> = Rungs {
    backends: "a GPU",
    rungs: &[
        (Rung::Naive, gpu::Rung::Naive),
        (Rung::Coalesced, gpu::Rung::Coalesced),
        (Rung::Registers, gpu::Rung::Registers),
        (Rung::SharedMemory, gpu::Rung::SharedMemory),
    ],
};

pub const ON_CPU: Rungs<cpu::Rung> = Rungs {
    backends: "cpu",
    rungs: &[
        (Rung::Naive, cpu::Rung::Naive),
        (Rung::LinearReads, cpu::Rung::LinearReads),
        (
            Rung::IndependentOperations,
            cpu::Rung::IndependentOperations,
        ),
        (Rung::Vectors, cpu::Rung::Vectors),
        (Rung::Registers, cpu::Rung::Registers),
        (Rung::MoreRegisters, cpu::Rung::MoreRegisters),
        (Rung::Prefetch, cpu::Rung::Prefetch),
        (Rung::CacheBlocking, cpu::Rung::CacheBlocking),
    ],
};

impl<Own: Copy> Rungs<Own> {
    /// The rung that was asked for, or else the variant's end of the ladder.
    pub fn choose(&self, asked: Option<Rung>, variant: Variant) -> Result<(Rung, Own), Error> {
        let Some(asked) = asked else {
            let top = self.rungs.len() - 1;
            return Ok(self.rungs[if variant == Variant::Textbook { 0 } else { top }]);
        };
        let found = self.rungs.iter().find(|(rung, _)| *rung == asked);
        found.copied().ok_or_else(|| {
            let names = self.rungs.iter().map(|(rung, _)| rung);
            Error::Unsupported(format!(
                "{} has no rung {asked}: choose another --backend, or one of {}",
                self.backends,
                joined(names, ", ")
            ))
        })
    }
}
