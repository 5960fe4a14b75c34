//! N-body as a workload: loaded bodies, and the ways to move them.

use std::{io, sync::Mutex};

use anyhow::Result;
use copycost_common::{Estimate, Memory, Problem, Solver, Variant, WorkCounters, Workload};

use crate::{
    body::Body,
    certificate, conserved, cpu, file,
    leapfrog::Settings,
    real::{Precision, Real},
    report::Report,
    sampled::SampledBodies,
    system::{Outcome, System},
    textbook::Textbook,
    tuned::Tuned,
};

/// Bodies, and the steps to take with them.
pub struct NBody {
    system: Box<dyn Movable>,
    settings: Settings,
    problem: Problem,
    /// None if no energy is wanted.
    energies: Option<Mutex<Energies>>,
}

/// Each costs a pass over all pairs, and one outcome is reported several times.
#[derive(Default)]
struct Energies {
    initial: Option<f64>,
    latest: Option<(Vec<Body>, f64)>,
}

impl NBody {
    pub(crate) fn new(
        bodies: &[Body],
        settings: Settings,
        with_energy: bool,
        problem: Problem,
    ) -> Result<Self> {
        Ok(Self {
            system: match settings.precision {
                Precision::F32 => Box::new(System::<f32>::new(bodies, settings)?),
                Precision::F64 => Box::new(System::<f64>::new(bodies, settings)?),
            },
            settings,
            problem,
            energies: with_energy.then(Mutex::default),
        })
    }

    fn report(&self, outcome: &Outcome) -> Report {
        let (before, after) = (self.system.bodies(), &outcome.bodies);
        let energy = |bodies| conserved::energy(bodies, self.settings);
        let energies = self.energies.as_ref().map(|known| {
            let Energies { initial, latest } = &mut *known.lock().unwrap();
            latest.take_if(|(bodies, _)| bodies != after);
            (
                *initial.get_or_insert_with(|| energy(&before)),
                latest
                    .get_or_insert_with(|| (after.clone(), energy(after)))
                    .1,
            )
        });
        Report {
            bodies: after.len(),
            settings: self.settings,
            sampled: self.system.sampled(),
            energies,
            momentum_drift: conserved::momentum_drift(&before, after),
        }
    }
}

impl Workload for NBody {
    const NAME: &'static str = "nbody";

    type Answer = Outcome;

    fn problem(&self) -> Problem {
        self.problem.clone()
    }

    fn on_cpu(&self, variant: Variant) -> Result<Solver<'_, Outcome>> {
        Ok(self.system.on_cpu(variant))
    }

    fn on_devices(&self, variant: Variant, memory: &Memory) -> Result<Solver<'_, Outcome>> {
        self.system.on_devices(variant, memory)
    }

    fn estimate_on_cpu(&self, _: Variant, estimate: &mut Estimate) {
        self.system
            .estimate_on_cpu(estimate.form(&self.settings.precision.to_string()));
    }

    fn estimate_on_device(&self, variant: Variant, estimate: &mut Estimate) {
        self.system
            .estimate_on_device(variant, estimate.form(&self.settings.precision.to_string()));
    }

    fn verify(&self, outcome: &Outcome) -> Result<()> {
        self.system.verify(outcome)
    }

    fn result(&self, outcome: &Outcome) -> serde_json::Value {
        self.report(outcome).json()
    }

    fn describe(&self, outcome: &Outcome) -> String {
        self.report(outcome).to_string()
    }

    fn write(&self, outcome: &Outcome, file: &mut dyn io::Write) -> Result<()> {
        Ok(file::write(&outcome.bodies, self.settings.precision, file)?)
    }
}

/// A system of either precision.
trait Movable {
    fn bodies(&self) -> Vec<Body>;
    fn sampled(&self) -> SampledBodies;
    fn on_cpu(&self, variant: Variant) -> Solver<'_, Outcome>;
    fn on_devices(&self, variant: Variant, memory: &Memory) -> Result<Solver<'_, Outcome>>;
    fn estimate_on_cpu(&self, estimate: &mut Estimate);
    fn estimate_on_device(&self, variant: Variant, estimate: &mut Estimate);
    fn verify(&self, outcome: &Outcome) -> Result<()>;
}

impl<R: Real> Movable for System<R> {
    fn bodies(&self) -> Vec<Body> {
        self.bodies()
    }

    fn estimate_on_cpu(&self, estimate: &mut Estimate) {
        crate::estimate::on_cpu(self, estimate);
    }

    fn estimate_on_device(&self, variant: Variant, estimate: &mut Estimate) {
        crate::estimate::on_device(self, variant, estimate);
    }

    fn sampled(&self) -> SampledBodies {
        self.sampled
    }

    fn on_cpu(&self, variant: Variant) -> Solver<'_, Outcome> {
        Solver::in_place(
            None,
            move |state| {
                *state = Some(cpu::simulate(self, variant));
                Ok(WorkCounters::new(self.leapfrog.steps as u64, 0))
            },
            |state| Ok(state.take().expect("a run came first").outcome()),
        )
    }

    fn on_devices(&self, variant: Variant, memory: &Memory) -> Result<Solver<'_, Outcome>> {
        Ok(if variant == Variant::Textbook {
            Solver::in_place(
                Textbook::new(self, memory)?,
                |textbook| Ok(textbook.run()?),
                |textbook| Ok(textbook.results.take()?),
            )
        } else {
            Solver::in_place(
                Tuned::new(self, memory)?,
                |tuned| Ok(tuned.run()?),
                |tuned| Ok(tuned.take()?),
            )
        })
    }

    fn verify(&self, outcome: &Outcome) -> Result<()> {
        certificate::check(self, outcome)
    }
}
