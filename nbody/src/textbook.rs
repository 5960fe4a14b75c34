//! The tiled kernel of Nyland, Harris and Prins (GPU Gems 3, chapter 31), shared among devices as in
//! Belcher's thesis (Texas State University, 2016): each moves its own bodies, and gets all positions
//! again at every step.
//!
//! The kernels use positions and velocities where the backend puts them. Every block reads every
//! position, so under zero-copy these cross the link once for each block.

use copycost_common::{Memory, Result, WorkCounters};

use crate::{
    kernels::{leapfrog::Motion, textbook as kernels},
    real::{Quad, Real, TILE},
    shard::{Inputs, Results, Shard},
    system::System,
};

pub struct Textbook<'a, R> {
    system: &'a System<R>,
    given: Inputs<R>,
    shards: Vec<Shard<R>>,
    pub results: Results<R>,
}

impl<'a, R: Real> Textbook<'a, R> {
    pub fn new(system: &'a System<R>, memory: &Memory) -> Result<Self> {
        kernels::load::<R>(memory)?;
        Ok(Self {
            system,
            given: Inputs::new(system, memory)?,
            shards: Shard::all(system, memory, 1)?,
            results: Results::new(system, memory)?,
        })
    }

    pub fn run(&mut self) -> anyhow::Result<WorkCounters> {
        let (leapfrog, results) = (self.system.leapfrog, &mut self.results);
        for shard in &self.shards {
            let (gpu, own) = (&shard.gpu, &shard.bodies);
            let motion = Motion {
                positions: results.positions.overwrite(gpu, own.clone())?,
                first: 0,
                velocities: results.velocities.overwrite(gpu, own.clone())?,
            };
            shard.start(&mut self.given, motion)?;
        }
        for step in 0..leapfrog.steps {
            // The whole exchange comes first: a copy would queue behind its device's long kernel.
            for shard in &self.shards {
                results.positions.read(&shard.gpu, ..)?;
            }
            for shard in &mut self.shards {
                let (gpu, accelerations) = (&shard.gpu, shard.accelerations.write());
                let (positions, first) = (results.positions.read(gpu, ..)?, shard.bodies.start);
                kernels::accelerate(
                    gpu,
                    positions,
                    first,
                    accelerations,
                    leapfrog.softening_squared,
                )?;
            }
            for shard in &self.shards {
                let (gpu, own) = (&shard.gpu, &shard.bodies);
                let motion = Motion {
                    positions: results.positions.write(gpu, own.clone())?,
                    first: 0,
                    velocities: results.velocities.write(gpu, own.clone())?,
                };
                // Between them the steps write all of it, and none reads it.
                let log = results.log.overwrite(gpu, shard.log_entries.clone())?;
                shard.advance(motion, log, step)?;
            }
        }
        results.bring_to_host()?;
        Ok(self.work_counters())
    }

    fn work_counters(&self) -> WorkCounters {
        let (bodies, steps) = (self.system.count(), self.system.leapfrog.steps);
        let blocks = |shard: &Shard<R>| shard.bodies.len().div_ceil(TILE);
        let blocks: usize = self.shards.iter().map(blocks).sum();
        // Integrating reads and writes a position and a velocity. A block reads its targets and all sources.
        let (integrating, summing) = (4 * bodies, bodies + blocks * bodies);
        // An entry of the log travels alone, so takes a whole sector.
        let logging = self.system.log_length() * (32 / size_of::<Quad<R>>());
        let quads = integrating + steps * (summing + integrating) + logging;
        let bytes = (quads as u64).saturating_mul(size_of::<Quad<R>>() as u64);
        WorkCounters::new(steps as u64, bytes)
    }
}
