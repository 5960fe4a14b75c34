//! Each pair is worked out once, for both its bodies (Newton's third law), in thousands of short blocks.
//!
//! A device takes a share of the pairs and moves a share of the bodies. It works on a copy of all
//! positions in its own memory, whatever the backend, so only the exchange crosses a link: in each
//! step, it sends its partial sum of each acceleration to the body's owner, and its new positions to all.

use copycost_common::{Array, Memory, Result, Scratch, TRANSFER, ViewMut, WorkCounters, poison};

use crate::{
    kernels::{
        leapfrog::Motion,
        tuned::{TilePairs, Tiling},
    },
    real::{Quad, Real},
    shard::{Inputs, Results, Shard},
    system::{Outcome, System},
};

pub struct Tuned<'a, R> {
    system: &'a System<R>,
    given: Inputs<R>,
    shards: Vec<(Shard<R>, Working<R>)>,
    /// Each device's partial sum for every body, if there are several devices.
    parts: Vec<PartialSums<R>>,
    results: Results<R>,
}

/// What a device keeps from step to step.
struct Working<R> {
    tile_pairs: TilePairs<R>,
    /// The positions of all bodies.
    positions: Scratch<Quad<R>>,
    /// The velocities of its own bodies, which start at `first`.
    velocities: Scratch<Quad<R>>,
    first: usize,
    log: Scratch<Quad<R>>,
}

struct PartialSums<R> {
    working: Scratch<Quad<R>>,
    published: Array<Quad<R>>,
}

impl<R: Real> Working<R> {
    fn accelerate(&mut self, totals: &mut Scratch<Quad<R>>, softening_squared: R) -> Result<()> {
        self.tile_pairs
            .accumulate(&self.positions, totals, softening_squared)
    }

    fn motion_and_log(&mut self) -> (Motion<'_, R>, ViewMut<'_, Quad<R>>) {
        let motion = Motion {
            positions: self.positions.write(),
            first: self.first,
            velocities: self.velocities.write(),
        };
        (motion, self.log.write())
    }
}

impl<'a, R: Real> Tuned<'a, R> {
    pub fn new(system: &'a System<R>, memory: &Memory) -> Result<Self> {
        let bodies = system.count();
        memory.load(&TRANSFER)?;
        let tiling = Tiling::load::<R>(bodies, memory)?;
        let devices = memory.busy_shares(bodies).count();
        let shards = Shard::all(system, memory, devices)?;
        let parts = |shard: &Shard<R>| {
            Ok(PartialSums {
                working: memory.scratch("working parts of pulls", &shard.gpu, bodies)?,
                published: memory.array("parts of pulls", bodies)?,
            })
        };
        let with_working = |shard: Shard<R>| {
            let (gpu, own) = (&shard.gpu, &shard.bodies);
            let working = Working {
                tile_pairs: TilePairs::new(gpu, tiling, own, memory)?,
                positions: memory.scratch("working positions", gpu, bodies)?,
                velocities: memory.scratch("working velocities", gpu, own.len())?,
                first: own.start,
                log: memory.scratch("working log", gpu, shard.log_entries.len())?,
            };
            Ok((shard, working))
        };
        let sharing = shards.iter().filter(|_| devices > 1);
        Ok(Self {
            system,
            parts: sharing.map(parts).collect::<Result<_>>()?,
            shards: Result::from_iter(shards.into_iter().map(with_working))?,
            given: Inputs::new(system, memory)?,
            results: Results::new(system, memory)?,
        })
    }

    pub fn run(&mut self) -> anyhow::Result<WorkCounters> {
        let leapfrog = self.system.leapfrog;
        for (shard, working) in &mut self.shards {
            shard.start(&mut self.given, working.motion_and_log().0)?;
        }
        for step in 0..leapfrog.steps {
            if let [(shard, working)] = &mut self.shards[..] {
                working.accelerate(&mut shard.accelerations, leapfrog.softening_squared)?;
            } else {
                self.publish_positions()?;
                self.collect_positions()?;
                self.publish_parts()?;
                self.collect_parts()?;
            }
            for (shard, working) in &mut self.shards {
                let (motion, log) = working.motion_and_log();
                shard.advance(motion, log, step)?;
            }
        }
        self.publish_positions()?;
        for (shard, working) in &self.shards {
            let (gpu, own) = (&shard.gpu, shard.bodies.clone());
            let velocities = self.results.velocities.overwrite(gpu, own)?;
            gpu.transfer(working.velocities.read(), velocities)?;
            shard.publish_log(&working.log, &mut self.results)?;
        }
        self.results.bring_to_host()?;
        Ok(self.work_counters())
    }

    /// Also poisons the exchanged sums, which are right again in a repeated run of one step.
    pub fn take(&mut self) -> anyhow::Result<Outcome> {
        for parts in &mut self.parts {
            poison(parts.published.host_overwrite(..)?);
        }
        Ok(self.results.take()?)
    }

    fn publish_positions(&mut self) -> Result<()> {
        for (shard, working) in &self.shards {
            let (gpu, own) = (&shard.gpu, shard.bodies.clone());
            let published = self.results.positions.overwrite(gpu, own.clone())?;
            gpu.transfer(working.positions.read_part(own), published)?;
        }
        Ok(())
    }

    fn collect_positions(&mut self) -> Result<()> {
        for (shard, working) in &mut self.shards {
            let gpu = &shard.gpu;
            for bodies in shard.others(self.system.count()) {
                let theirs = self.results.positions.read(gpu, bodies.clone())?;
                gpu.transfer(theirs, working.positions.write_part(bodies))?;
            }
        }
        Ok(())
    }

    fn publish_parts(&mut self) -> Result<()> {
        for ((shard, working), parts) in self.shards.iter_mut().zip(&mut self.parts) {
            working.accelerate(&mut parts.working, self.system.leapfrog.softening_squared)?;
            let gpu = &shard.gpu;
            for bodies in shard.others(self.system.count()) {
                let published = parts.published.overwrite(gpu, bodies.clone())?;
                gpu.transfer(parts.working.read_part(bodies), published)?;
            }
        }
        Ok(())
    }

    /// Gives each shard a row of partial sums from each device.
    fn collect_parts(&mut self) -> Result<()> {
        for (owner, (shard, _)) in self.shards.iter_mut().enumerate() {
            let (gpu, own) = (&shard.gpu, &shard.bodies);
            for (row, parts) in self.parts.iter_mut().enumerate() {
                let from = if row == owner {
                    parts.working.read_part(own.clone())
                } else {
                    parts.published.read(gpu, own.clone())?
                };
                let row = row * own.len()..(row + 1) * own.len();
                gpu.transfer(from, shard.accelerations.write_part(row))?;
            }
        }
        Ok(())
    }

    fn work_counters(&self) -> WorkCounters {
        let (bodies, steps) = (self.system.count(), self.system.leapfrog.steps);
        // Each device writes or reads each position. All but a body's owner write a partial sum, which it reads.
        let exchange = match self.shards.len() {
            1 => 0,
            devices => (devices + 2 * (devices - 1)) * bodies,
        };
        let quads = 4 * bodies + steps * exchange + self.system.log_length();
        WorkCounters::new(steps as u64, (quads * size_of::<Quad<R>>()) as u64)
    }
}
