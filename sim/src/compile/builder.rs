//! Collects the registers and basic blocks of a program.

use std::collections::HashMap;

use crate::operations::{Operation, unary};
use crate::program::{BasicBlock, End, Preset, Step};
use crate::registers::Register;

pub struct Builder {
    pub code: Vec<BasicBlock>,
    pub registers: u32,
    pub presets: HashMap<Preset, Register>,
    /// The PTX line being compiled.
    pub line: u32,
    current: usize,
}

impl Builder {
    pub fn new() -> Self {
        Self {
            code: vec![BasicBlock::default()],
            registers: Register::SINK.0 + 1,
            presets: HashMap::new(),
            line: 0,
            current: 0,
        }
    }

    pub fn register(&mut self) -> Register {
        self.registers += 1;
        Register(self.registers - 1)
    }

    pub fn preset(&mut self, preset: Preset) -> Register {
        let register = self
            .presets
            .get(&preset)
            .copied()
            .unwrap_or_else(|| self.register());
        self.presets.insert(preset, register);
        register
    }

    pub fn constant(&mut self, bits: u64) -> Register {
        self.preset(Preset::Constant(bits))
    }

    /// If the kernel reads its clock, has each basic block advance it on entry.
    pub fn wind_clock(&mut self) {
        let Some(&clock) = self.presets.get(&Preset::Clock) else {
            return;
        };
        for block in &mut self.code {
            let ticks = block.instructions;
            let operation = unary(move |now: u64| now.wrapping_add(ticks));
            block.steps.insert(
                0,
                Step::Compute {
                    operation,
                    target: clock,
                    sources: [clock; 4],
                },
            );
        }
    }

    pub fn begin_instruction(&mut self, line: u32) {
        self.line = line;
        self.code[self.current].instructions += 1;
    }

    pub fn push(&mut self, step: Step) {
        self.code[self.current].steps.push(step);
    }

    pub fn assign(&mut self, target: Register, operation: Operation, operands: &[Register]) {
        let mut sources = [Register::SINK; 4];
        sources[..operation.arity].copy_from_slice(operands);
        self.push(Step::Compute {
            operation,
            target,
            sources,
        });
    }

    /// Computes into a new register.
    pub fn compute(&mut self, operation: Operation, operands: &[Register]) -> Register {
        let target = self.register();
        self.assign(target, operation, operands);
        target
    }

    pub fn copy(&mut self, target: Register, source: Register) {
        self.assign(target, unary(|bits: u64| bits), &[source]);
    }

    /// A new basic block, to be filled later.
    pub fn label(&mut self) -> usize {
        self.code.push(BasicBlock::default());
        self.code.len() - 1
    }

    /// Falls through to a label, and goes on there.
    pub fn place(&mut self, label: usize) {
        self.switch(End::Jump(label), label);
    }

    /// Ends the present basic block, and goes on in a new one, whose index `end` is given.
    pub fn end(&mut self, end: impl FnOnce(usize) -> End) {
        let next = self.label();
        self.switch(end(next), next);
    }

    fn switch(&mut self, end: End, next: usize) {
        let block = &mut self.code[self.current];
        (block.end, block.line) = (end, self.line);
        self.current = next;
    }
}
