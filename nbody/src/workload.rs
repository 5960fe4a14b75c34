//! N-body as a workload: loaded bodies, and the ways to move them.

use std::{io, sync::Mutex};

use anyhow::Result;
use copycost_common::{Estimate, Memory, Problem, Solver, Variant, WorkCounters, Workload};

use crate::{
    body::Body,
    certificate, conserved, cpu, estimate, file,
    leapfrog::Settings,
    real::{Precision, Real},
    report::Report,
    system::{Outcome, System},
    textbook::Textbook,
    tuned::Tuned,
};

/// Bodies, and the steps to take with them.
pub struct NBody {
    system: AnySystem,
    settings: Settings,
    problem: Problem,
    /// None if no energy is wanted.
    energies: Option<Mutex<Energies>>,
}

/// A system in the precision of the run.
enum AnySystem {
    F32(System<f32>),
    F64(System<f64>),
}

/// Evaluates code that is generic over the precision.
macro_rules! with_system {
    ($nbody:expr, |$system:ident| $code:expr) => {
        match &$nbody.system {
            AnySystem::F32($system) => $code,
            AnySystem::F64($system) => $code,
        }
    };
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
                Precision::F32 => AnySystem::F32(System::new(bodies, settings)?),
                Precision::F64 => AnySystem::F64(System::new(bodies, settings)?),
            },
            settings,
            problem,
            energies: with_energy.then(Mutex::default),
        })
    }

    fn report(&self, outcome: &Outcome) -> Report {
        let (before, sampled) = with_system!(self, |system| (system.bodies(), system.sampled));
        let after = &outcome.bodies;
        let energy = |bodies| conserved::energy(bodies, self.settings);
        let energies = self.energies.as_ref().map(|known| {
            let Energies { initial, latest } = &mut *known.lock().unwrap();
            latest.take_if(|(bodies, _)| bodies != after);
            let (_, last) = latest.get_or_insert_with(|| (after.clone(), energy(after)));
            (*initial.get_or_insert_with(|| energy(&before)), *last)
        });
        Report {
            bodies: after.len(),
            settings: self.settings,
            sampled,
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
        Ok(with_system!(self, |system| on_cpu(system, variant)))
    }

    fn on_devices(&self, variant: Variant, memory: &Memory) -> Result<Solver<'_, Outcome>> {
        with_system!(self, |system| on_devices(system, variant, memory))
    }

    fn estimate_on_cpu(&self, _: Variant, estimate: &mut Estimate) {
        let form = estimate.form(&self.settings.precision.to_string());
        with_system!(self, |system| estimate::on_cpu(system, form));
    }

    fn estimate_on_device(&self, variant: Variant, estimate: &mut Estimate) {
        let form = estimate.form(&self.settings.precision.to_string());
        with_system!(self, |system| estimate::on_device(system, variant, form));
    }

    fn verify(&self, outcome: &Outcome) -> Result<()> {
        with_system!(self, |system| certificate::check(system, outcome))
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

/// Each run allocates its state afresh, so there is nothing to poison.
fn on_cpu<R: Real>(system: &System<R>, variant: Variant) -> Solver<'_, Outcome> {
    let run = move |state: &mut Option<_>| {
        *state = Some(cpu::simulate(system, variant));
        Ok(WorkCounters::new(system.leapfrog.steps as u64, 0))
    };
    Solver::in_place(None, run, |state| {
        Ok(state.take().expect("a run came first").outcome())
    })
}

fn on_devices<'a, R: Real>(
    system: &'a System<R>,
    variant: Variant,
    memory: &Memory,
) -> Result<Solver<'a, Outcome>> {
    Ok(if variant == Variant::Textbook {
        let textbook = Textbook::new(system, memory)?;
        Solver::in_place(textbook, Textbook::run, |done| Ok(done.results.take()?))
    } else {
        Solver::in_place(Tuned::new(system, memory)?, Tuned::run, Tuned::take)
    })
}
