//! The arithmetic of savings, on recordings whose times are made up.

use copycost_recording::{Action, Call, Device, Direction, Event, Hashes, Memcpy, Process};

use super::{Advice, Kind};
use crate::{
    rates::{Rate, Rates},
    site::{Api, Site},
    stored::{Conditions, Ending, Line, Outcome, Recording},
};

const MILLISECOND: u64 = 1_000_000;
const LARGE: u64 = 1 << 20;

/// One process's calls, one after the other. A call's stack is its line.
#[derive(Clone, Default)]
struct Program {
    steps: Vec<(Call, Option<[u64; 2]>)>,
    now: u64,
}

impl Program {
    /// `on_device` is in milliseconds from the start of the call.
    fn call(
        &mut self,
        line: u64,
        action: Action,
        milliseconds: u64,
        on_device: Option<[u64; 2]>,
    ) -> &mut Self {
        let (id, start) = (self.steps.len() as u32, self.now);
        self.now += milliseconds * MILLISECOND;
        let call = Call {
            id,
            stack: line,
            start,
            end: self.now,
            action,
            ..Call::default()
        };
        self.steps.push((
            call,
            on_device.map(|time| time.map(|time| start + time * MILLISECOND)),
        ));
        self
    }

    /// A pageable upload that takes 10 ms.
    fn upload(&mut self, line: u64, bytes: u64, copied: u64, overwritten: u64) -> &mut Self {
        self.call(
            line,
            Action::Copy(upload(bytes, copied, overwritten)),
            10,
            (bytes == LARGE).then_some([0, 10]),
        )
    }
}

fn upload(bytes: u64, copied: u64, overwritten: u64) -> Memcpy {
    let hashes = Some(Hashes {
        copied,
        overwritten: Some(overwritten),
    });
    Memcpy {
        direction: Direction::Upload,
        bytes,
        host: LARGE,
        device: 8 * LARGE,
        pageable: true,
        hashes,
        ..Memcpy::default()
    }
}

/// The savings in milliseconds, for runs of one second: a timing run, a hashed one, and another timing run.
/// A pinned copy takes 2 ms, and pinning 5.
fn savings(first: &[&Program], last: &[&Program], device_bytes: u64) -> Vec<(Kind, f64)> {
    let mut recording = Recording::default();
    let mut add = |line| recording.add(line).unwrap();
    for (hashed, programs) in [(false, first), (true, first), (false, last)] {
        let conditions = Conditions {
            hashed,
            ..Conditions::default()
        };
        add(Line::Run(Outcome {
            conditions,
            nanoseconds: 1000 * MILLISECOND,
            ending: Ending::Exited(0),
        }));
        for program in programs {
            add(Line::Event(Event::Process(Process::default())));
            add(Line::Event(Event::Device(Device {
                ordinal: 0,
                name: String::new(),
                pci: String::new(),
                bytes: device_bytes,
            })));
            for (call, on_device) in &program.steps {
                add(Line::Site(Site {
                    stack: call.stack,
                    place: format!("a.cu:{}", call.stack),
                    has_line: true,
                    api: Api::Runtime,
                }));
                add(Line::Event(Event::Call(call.clone())));
                on_device.iter().for_each(|&[start, end]| {
                    add(Line::Event(Event::DeviceTime {
                        call: call.id,
                        start,
                        end,
                    }))
                });
            }
        }
    }
    let rate = Rate {
        bytes: LARGE,
        pageable: [0.01; 2],
        pinned: [0.002; 2],
        staged: None,
        register: 0.005,
        allocate_pinned: 0.0,
    };
    add(Line::Rates(Rates(vec![rate])));
    Advice::of(&recording)
        .findings
        .iter()
        .map(|finding| (finding.kind, (1e3 * finding.saving_seconds).round()))
        .collect()
}

fn savings_of(program: &Program) -> Vec<(Kind, f64)> {
    savings(&[program], &[program], 1 << 30)
}

fn looped(count: u64, step: impl Fn(&mut Program, u64) -> &mut Program) -> Program {
    let mut program = Program::default();
    (0..count).for_each(|index| _ = step(&mut program, index));
    program
}

#[test]
fn pinning_is_paid_for_once() {
    let changing = looped(10, |program, index| program.upload(1, LARGE, index, 99));
    assert_eq!(
        savings_of(&changing),
        [(Kind::PageableCopy, 10.0 * 8.0 - 5.0)]
    );
}

#[test]
fn a_duplicate_is_not_also_pinned() {
    let half_repeated = looped(20, |program, index| {
        program.upload(1, LARGE, index / 2, index / 2)
    });
    assert_eq!(
        savings_of(&half_repeated),
        [(Kind::DuplicateCopy, 100.0), (Kind::PageableCopy, 75.0)]
    );
}

#[test]
fn a_saving_under_two_per_cent_or_within_the_noise_is_no_finding() {
    let repeated = |count| looped(count, |program, _| program.upload(1, LARGE, 7, 7));
    assert_eq!(savings_of(&repeated(2)), []);
    assert_eq!(savings_of(&repeated(4)), [(Kind::DuplicateCopy, 30.0)]);
    let slow = looped(4, |program, _| {
        program.call(1, Action::Copy(upload(LARGE, 7, 7)), 40, Some([0, 40]))
    });
    assert_eq!(savings(&[&repeated(4)], &[&slow], 1 << 30), []);
}

#[test]
fn resetting_a_flag_is_no_duplicate_but_resending_a_constant_is() {
    let flag = looped(20, |program, index| program.upload(1, 4, 0, index % 2));
    assert_eq!(savings_of(&flag), []);
    let constant = looped(20, |program, _| program.upload(1, 4, 0, 0));
    assert_eq!(savings_of(&constant), [(Kind::DuplicateCopy, 190.0)]);
}

#[test]
fn batches_that_repeat_are_duplicates_only_if_they_fit_on_the_device() {
    let epochs = looped(20, |program, index| {
        program.upload(1, LARGE, index % 10, 99)
    });
    assert_eq!(
        savings(&[&epochs], &[&epochs], 10 * LARGE)[0],
        (Kind::DuplicateCopy, 100.0)
    );
    assert_eq!(
        savings(&[&epochs], &[&epochs], 9 * LARGE),
        [(Kind::PageableCopy, 155.0)]
    );
}

#[test]
fn a_copys_wait_for_a_kernel_is_not_its_own_time() {
    let program = looped(10, |program, _| {
        program.call(0, Action::Launch { kernel: 0 }, 0, Some([0, 30]));
        program.call(1, Action::Copy(upload(LARGE, 7, 7)), 40, Some([30, 40]))
    });
    assert_eq!(savings_of(&program), [(Kind::DuplicateCopy, 90.0)]);
}

#[test]
fn an_asynchronous_copy_costs_only_what_no_kernel_hides() {
    let program = looped(11, |program, _| {
        let pinned = Memcpy {
            pageable: false,
            asynchronous: true,
            ..upload(LARGE, 7, 7)
        };
        program.call(0, Action::Launch { kernel: 0 }, 0, Some([0, 6]));
        program
            .call(1, Action::Copy(pinned), 0, Some([0, 10]))
            .call(0, Action::Synchronize, 10, None)
    });
    assert_eq!(savings_of(&program), [(Kind::DuplicateCopy, 40.0)]);
}

#[test]
fn processes_add_up_only_if_they_run_one_after_the_other() {
    let from = |now| {
        let mut program = Program {
            now,
            ..Program::default()
        };
        (0..6).for_each(|_| _ = program.upload(1, LARGE, 7, 7));
        program
    };
    for (second_start, saving) in [(5, 50.0), (500, 100.0)] {
        let programs = [&from(0), &from(second_start * MILLISECOND)];
        assert_eq!(
            savings(&programs, &programs, 1 << 30),
            [(Kind::DuplicateCopy, saving)]
        );
    }
}

#[test]
fn a_launch_that_was_not_timed_hides_a_copy_too() {
    let program = looped(11, |program, index| {
        program.call(
            0,
            Action::Launch { kernel: 0 },
            0,
            (index == 0).then_some([0, 6]),
        );
        let pinned = Memcpy {
            pageable: false,
            asynchronous: true,
            ..upload(LARGE, 7, 7)
        };
        program
            .call(1, Action::Copy(pinned), 0, Some([0, 10]))
            .call(0, Action::Synchronize, 10, None)
    });
    assert_eq!(savings_of(&program), [(Kind::DuplicateCopy, 40.0)]);
}

#[test]
fn results_that_alternate_are_no_duplicate_downloads() {
    let downloads = |period| {
        looped(10, |program, index| {
            let download = Memcpy {
                direction: Direction::Download,
                pageable: false,
                ..upload(LARGE, index % period, 0)
            };
            program.call(1, Action::Copy(download), 10, Some([0, 10]))
        })
    };
    assert_eq!(savings_of(&downloads(1)), [(Kind::DuplicateCopy, 90.0)]);
    assert_eq!(savings_of(&downloads(2)), []);
}
