//! Each device works on a copy of all positions in its own memory, whatever the backend, so only the
//! exchange crosses a link: each new position goes out once, and in once to each other device.
//!
//! The pairs are cut into thousands of short blocks, by targets and by ranges of sources, so that a
//! device's time follows its share closely. The ranges depend only on the number of bodies and are
//! added up in order, so no bit of the result depends on the split.

use copycost_common::{Effort, Memory, Result, Scratch};

use crate::{
    kernels::{
        leapfrog::{Motion, export, import},
        tuned::{self as kernels, Ranges},
    },
    real::{Quad, Real},
    shard::{Given, Results, Shard},
    system::System,
};

pub struct Tuned<'a, R> {
    system: &'a System<R>,
    ranges: Ranges,
    given: Given<R>,
    shards: Vec<(Shard<R>, Working<R>)>,
    pub results: Results<R>,
}

/// What a device keeps from step to step.
struct Working<R> {
    /// Of all bodies.
    positions: Scratch<Quad<R>>,
    /// Of its own.
    velocities: Scratch<Quad<R>>,
    first: usize,
}

impl<R: Real> Working<R> {
    fn motion(&mut self) -> Motion<'_, R> {
        Motion {
            positions: self.positions.write(),
            first: self.first,
            velocities: self.velocities.write(),
        }
    }
}

impl<'a, R: Real> Tuned<'a, R> {
    pub fn new(system: &'a System<R>, memory: &Memory) -> Result<Self> {
        kernels::load::<R>(memory)?;
        let ranges = Ranges::new(system.count());
        let with_working = |shard: Shard<R>| {
            let (gpu, own) = (&shard.gpu, &shard.bodies);
            let working = Working {
                positions: memory.scratch("working positions", gpu, system.count())?,
                velocities: memory.scratch("working velocities", gpu, own.len())?,
                first: own.start,
            };
            Ok((shard, working))
        };
        let shards = Shard::all(system, memory, ranges.count)?.into_iter();
        Ok(Self {
            system,
            ranges,
            shards: shards.map(with_working).collect::<Result<_>>()?,
            given: Given::new(system, memory)?,
            results: Results::new(system, memory)?,
        })
    }

    pub fn run(&mut self) -> Result<Effort> {
        let leapfrog = self.system.leapfrog;
        for (shard, working) in &mut self.shards {
            shard.start(&mut self.given, working.motion())?;
        }
        for step in 0..leapfrog.steps {
            if self.shards.len() > 1 {
                self.publish_positions()?;
                self.collect_positions()?;
            }
            for (shard, working) in &mut self.shards {
                kernels::pull(
                    &shard.gpu,
                    working.positions.read(),
                    shard.bodies.clone(),
                    self.ranges,
                    shard.pulls.write(),
                    leapfrog.softening_squared,
                )?;
                shard.advance(working.motion(), step)?;
            }
        }
        self.publish_positions()?;
        for (shard, working) in &self.shards {
            let (gpu, own) = (&shard.gpu, shard.bodies.clone());
            let velocities = self.results.velocities.overwrite(gpu, own)?;
            export(gpu, working.velocities.read(), 0, velocities)?;
            shard.hand_in_log(&mut self.results)?;
        }
        self.results.bring_to_host()?;
        Ok(self.effort())
    }

    fn publish_positions(&mut self) -> Result<()> {
        for (shard, working) in &self.shards {
            let (gpu, own) = (&shard.gpu, shard.bodies.clone());
            let published = self.results.positions.overwrite(gpu, own)?;
            export(gpu, working.positions.read(), working.first, published)?;
        }
        Ok(())
    }

    fn collect_positions(&mut self) -> Result<()> {
        for (shard, working) in &mut self.shards {
            let (gpu, own) = (&shard.gpu, &shard.bodies);
            let others = [0..own.start, own.end..self.system.count()];
            for bodies in others.into_iter().filter(|bodies| !bodies.is_empty()) {
                let theirs = self.results.positions.read(gpu, bodies.clone())?;
                import(gpu, theirs, working.positions.write(), bodies.start)?;
            }
        }
        Ok(())
    }

    fn effort(&self) -> Effort {
        let (bodies, steps) = (self.system.count(), self.system.leapfrog.steps);
        // In an exchange, each device writes or reads each position.
        let exchange = match self.shards.len() {
            1 => 0,
            devices => devices * bodies,
        };
        let quads = 4 * bodies + steps * exchange + self.system.log_length();
        Effort::new(steps as u64, (quads * size_of::<Quad<R>>()) as u64)
    }
}
