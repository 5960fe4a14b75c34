//! The optimisation levels by name, and which of them each kind of processor has.

use std::fmt;

use clap::ValueEnum;
use copycost_common::{Error, Variant, joined};

/// An optimisation level. Each keeps the gains of those below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Level {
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

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

impl Level {
    /// The level that was asked for, or else the processor's lowest for `textbook` and its highest for `tuned`.
    pub(super) fn choose(
        asked: Option<Self>,
        variant: Variant,
        on: Processor,
    ) -> Result<Self, Error> {
        let all = Self::value_variants().iter().copied();
        let levels: Vec<_> = all.filter(|level| level.runs_on(on)).collect();
        match asked {
            None if variant == Variant::Textbook => Ok(levels[0]),
            None => Ok(levels[levels.len() - 1]),
            Some(level) if level.runs_on(on) => Ok(level),
            Some(level) => Err(Error::Unsupported(format!(
                "{} has no rung {level}: choose another --backend, or one of {}",
                if on == Processor::Gpu { "a GPU" } else { "cpu" },
                joined(levels, ", ")
            ))),
        }
    }

    fn runs_on(self, processor: Processor) -> bool {
        match self {
            Self::Naive | Self::Registers => true,
            Self::Coalesced | Self::SharedMemory => processor == Processor::Gpu,
            _ => processor == Processor::Cpu,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Processor {
    Cpu,
    Gpu,
}
