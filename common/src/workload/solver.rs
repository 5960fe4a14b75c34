//! A workload's run, as the trial loop calls it.

use anyhow::Result;

use super::WorkCounters;

/// One whole run, from input in host memory to answer in host memory.
///
/// Each run starts with nothing on the devices, and with what its arrays hold undefined. Between runs,
/// the device memory that kernels wrote is poisoned. The solver does the same to the answer in host
/// memory, with [`Array::take`](crate::Array::take) or [`poison`](crate::poison), so that a run which skips work cannot pass on
/// the previous run's answer.
pub struct Solver<'a, Answer>(pub(crate) Box<dyn Steps<Answer> + 'a>);

pub(crate) trait Steps<Answer> {
    /// This is what is timed.
    fn run(&mut self) -> Result<WorkCounters>;
    fn take_answer(&mut self) -> Result<Answer>;
}

impl<State, Answer, Run, Take> Steps<Answer> for (State, Run, Take)
where
    Run: FnMut(&mut State) -> Result<WorkCounters>,
    Take: FnMut(&mut State) -> Result<Answer>,
{
    fn run(&mut self) -> Result<WorkCounters> {
        self.1(&mut self.0)
    }

    fn take_answer(&mut self) -> Result<Answer> {
        self.2(&mut self.0)
    }
}

impl<'a, Answer: 'a> Solver<'a, Answer> {
    /// For a run that returns its answer.
    pub fn new(mut run: impl FnMut() -> Result<(Answer, WorkCounters)> + 'a) -> Self {
        let keep = move |last: &mut Option<Answer>| {
            let (answer, counters) = run()?;
            *last = Some(answer);
            Ok(counters)
        };
        Self::in_place(None, keep, |last| {
            Ok(last.take().expect("a run came first"))
        })
    }

    /// For a run that leaves a large answer in `state`'s host memory. `take` copies it out, off the
    /// clock, and poisons it. The run fails if `take` still has to wait for a device.
    pub fn in_place<State: 'a>(
        state: State,
        run: impl FnMut(&mut State) -> Result<WorkCounters> + 'a,
        take: impl FnMut(&mut State) -> Result<Answer> + 'a,
    ) -> Self {
        Self(Box::new((state, run, take)))
    }
}
