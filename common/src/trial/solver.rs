//! A workload's run, as the trial loop calls it.

use anyhow::Result;

use super::Effort;

/// One whole run, from input in host memory to answer in host memory.
///
/// Each run starts with nothing on the devices, and with what its arrays hold undefined.
pub struct Solver<'a, Answer>(pub(super) Box<dyn Steps<Answer> + 'a>);

pub(super) trait Steps<Answer> {
    /// This is what is timed.
    fn run(&mut self) -> Result<Effort>;
    fn take_answer(&mut self) -> Result<Answer>;
}

impl<State, Answer, Run, Take> Steps<Answer> for (State, Run, Take)
where
    Run: FnMut(&mut State) -> Result<Effort>,
    Take: FnMut(&mut State) -> Result<Answer>,
{
    fn run(&mut self) -> Result<Effort> {
        self.1(&mut self.0)
    }

    fn take_answer(&mut self) -> Result<Answer> {
        self.2(&mut self.0)
    }
}

impl<'a, Answer: 'a> Solver<'a, Answer> {
    /// For a run that returns its answer.
    pub fn new(mut run: impl FnMut() -> Result<(Answer, Effort)> + 'a) -> Self {
        let keep = move |last: &mut Option<Answer>| {
            let (answer, effort) = run()?;
            *last = Some(answer);
            Ok(effort)
        };
        Self::in_place(None, keep, |last| {
            Ok(last.take().expect("a run came first"))
        })
    }

    /// For a run that leaves a large answer in `state`'s host memory. `take` copies it out, off the
    /// clock, and fails the run if it still has to wait for a device.
    pub fn in_place<State: 'a>(
        state: State,
        run: impl FnMut(&mut State) -> Result<Effort> + 'a,
        take: impl FnMut(&mut State) -> Result<Answer> + 'a,
    ) -> Self {
        Self(Box::new((state, run, take)))
    }
}
