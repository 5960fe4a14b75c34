//! What both GPU variants share: the input, each device's share of it, and the arrays of the result.

use std::ops::Range;

use copycost_common::{Array, Gpu, Input, Memory, Result, Scratch, ViewMut};

use crate::{
    kernels::leapfrog::{self as kernels, Logging, Motion},
    leapfrog::Leapfrog,
    real::{Quad, Real},
    system::{Outcome, System},
};

/// The bodies that one device moves.
pub struct Shard<R> {
    pub gpu: Gpu,
    pub bodies: Range<usize>,
    /// Rows of partial sums, which add up to the acceleration of each of its bodies.
    pub accelerations: Scratch<Quad<R>>,
    leapfrog: Leapfrog<R>,
    logging: Logging,
    /// Its part of the whole log, which may be empty.
    pub log_entries: Range<usize>,
}

impl<R: Real> Shard<R> {
    /// One for each device that has a share.
    pub fn all(system: &System<R>, memory: &Memory, rows: usize) -> Result<Vec<Self>> {
        kernels::load::<R>(memory)?;
        let (leapfrog, sampled) = (system.leapfrog, system.sampled);
        let shard = |(gpu, bodies): (&Gpu, Range<usize>)| {
            let own = sampled.among(&bodies);
            let log_entries = own.start * leapfrog.steps..own.end * leapfrog.steps;
            Ok(Self {
                gpu: gpu.clone(),
                accelerations: memory.scratch("pulls", gpu, rows * bodies.len())?,
                leapfrog,
                logging: Logging {
                    first_sample: sampled.body(own.start) - bodies.start,
                    stride: sampled.stride,
                },
                log_entries,
                bodies,
            })
        };
        memory.busy_shares(system.count()).map(shard).collect()
    }

    /// The bodies that other devices move, of `count` in all.
    pub fn others(&self, count: usize) -> impl Iterator<Item = Range<usize>> + use<R> {
        let runs = [0..self.bodies.start, self.bodies.end..count];
        runs.into_iter().filter(|bodies| !bodies.is_empty())
    }

    /// Fills `motion` from the input, drifted to the first kick.
    pub fn start(&self, given: &mut Inputs<R>, motion: Motion<R>) -> Result<()> {
        kernels::start(
            &self.gpu,
            given.positions.read(&self.gpu, self.bodies.clone())?,
            given.velocities.read(&self.gpu, self.bodies.clone())?,
            motion,
            self.leapfrog.half_drift,
        )
    }

    /// Kicks its bodies by their accelerations, and drifts them.
    pub fn advance(&self, motion: Motion<R>, log: ViewMut<Quad<R>>, step: usize) -> Result<()> {
        let (accelerations, log) = (self.accelerations.read(), (log, self.logging));
        kernels::advance(&self.gpu, accelerations, motion, log, &self.leapfrog, step)
    }

    /// Copies its part of the log from scratch to the results.
    pub fn publish_log(&self, log: &Scratch<Quad<R>>, results: &mut Results<R>) -> Result<()> {
        if self.log_entries.is_empty() {
            return Ok(());
        }
        let entries = results.log.overwrite(&self.gpu, self.log_entries.clone())?;
        self.gpu.transfer(log.read(), entries)
    }
}

/// The input. A device reads only its own bodies from it.
pub struct Inputs<R> {
    positions: Input<Quad<R>>,
    velocities: Input<Quad<R>>,
}

impl<R: Real> Inputs<R> {
    pub fn new(system: &System<R>, memory: &Memory) -> Result<Self> {
        let shares = memory.shares(system.count());
        Ok(Self {
            positions: memory.input(&system.positions, &shares)?,
            velocities: memory.input(&system.velocities, &shares)?,
        })
    }
}

/// Where a run leaves its outcome. Devices also exchange positions through it.
pub struct Results<R> {
    pub positions: Array<Quad<R>>,
    pub velocities: Array<Quad<R>>,
    pub log: Array<Quad<R>>,
}

impl<R: Real> Results<R> {
    pub fn new(system: &System<R>, memory: &Memory) -> Result<Self> {
        Ok(Self {
            positions: memory.array("positions", system.count())?,
            velocities: memory.array("velocities", system.count())?,
            log: memory.array("log", system.log_length())?,
        })
    }

    /// Starts every download before it waits for any.
    pub fn bring_to_host(&mut self) -> Result<()> {
        let mut arrays = [&mut self.positions, &mut self.velocities, &mut self.log];
        for array in &mut arrays {
            array.send_to_host(..)?;
        }
        arrays
            .into_iter()
            .try_for_each(|array| array.host(..).map(drop))
    }

    /// Copies the outcome out, and poisons the arrays.
    pub fn take(&mut self) -> Result<Outcome> {
        let (positions, velocities) = (self.positions.host(..)?, self.velocities.host(..)?);
        let outcome = Outcome::new(positions, velocities, self.log.host(..)?);
        for array in [&mut self.positions, &mut self.velocities, &mut self.log] {
            array.take(|_| ())?;
        }
        Ok(outcome)
    }
}
