//! Finds the loads that wait for earlier loads, the loads that guard an atomic, and the stores that can merge.
//!
//! A warp goes on issuing until it needs a loaded value, and the assembler moves independent loads up to share that
//! wait. It cannot move one past its own address, a branch, a barrier or a store that may alias it.

use std::collections::{HashMap, HashSet};

use crate::{
    AccessKind, AccessShape,
    instruction::{GlobalAccess, Instruction},
    is_in_word,
    outline::{Function, Statement, Tokens},
};

/// Follows a function's statements in their order.
#[derive(Default)]
pub struct Dependence<'a> {
    /// For each register that comes from loads since the last obstacle, how many it has had to wait for in a row.
    depths: HashMap<&'a str, u32>,
    /// That of the loads that are in flight.
    depth: u32,
    is_any_used: bool,
    /// What stands between those loads and the next.
    obstacle: Option<Obstacle>,
    /// The addresses of the stores since the last load that had to follow them.
    stored: Vec<String>,
    /// The labels that a later branch goes back to.
    loops: HashSet<&'a str>,
    /// The addresses of the atomics that are yet to come, and whether ptxas can reduce each.
    later_atomics: HashMap<String, bool>,
    /// `None` once the next store is too late to merge with the last.
    since_store: Option<Gap>,
    /// Whether a block's barrier has come since the last load.
    follows_barrier: bool,
}

/// What lies between two stores.
#[derive(Clone, Copy, Default)]
struct Gap {
    instructions: u32,
    has_branch: bool,
}

impl Gap {
    /// With no more than this between two stores, ptxas is taken to turn any branch there into predicates.
    const MOST_PREDICATED: u32 = 7;
    /// And with no more than this, to move it aside and issue the stores back to back, as they must be to merge.
    const MOST_REORDERED: u32 = 32;

    fn lets_stores_merge(self) -> bool {
        self.instructions
            <= match self.has_branch {
                true => Self::MOST_PREDICATED,
                false => Self::MOST_REORDERED,
            }
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Obstacle {
    /// A load that cannot alias it still passes it.
    Store,
    Wait,
}

impl<'a> Dependence<'a> {
    pub fn of(function: &Function<'_, 'a>) -> Self {
        let (mut labels, mut loops) = (HashSet::new(), HashSet::new());
        let mut later_atomics = HashMap::new();
        for statement in &function.statements {
            match statement {
                Statement::Label(label) => _ = labels.insert(*label),
                Statement::Instruction(branch) if branch.name() == "bra" => {
                    loops.extend(
                        branch
                            .operands
                            .iter()
                            .filter_map(|target| labels.get(target.text)),
                    );
                }
                Statement::Instruction(other) => {
                    if let Ok(Some(access)) = other.global_access()
                        && access.shape.kind() == AccessKind::Atomic
                    {
                        later_atomics.insert(access.address_text(), other.is_reducible_atomic());
                    }
                }
            }
        }
        Self {
            loops,
            later_atomics,
            ..Self::default()
        }
    }

    pub fn label(&mut self, label: &str) {
        if let Some(gap) = &mut self.since_store {
            gap.has_branch = true;
        }
        // The pass before this one has used its loads.
        if self.loops.contains(label) {
            (self.obstacle, self.since_store) = (Some(Obstacle::Wait), None);
        }
    }

    /// Gives an access's shape, with what depends on the instructions before it.
    pub fn instruction(
        &mut self,
        instruction: &Instruction<'_, 'a>,
        access: Option<&GlobalAccess>,
    ) -> Option<AccessShape> {
        let (first, others) = instruction.split_operands();
        let has_result =
            first.first().is_some_and(|token| token.text != "[") && instruction.name() != "bra";
        let guard = instruction
            .guard
            .and_then(|(name, _)| self.depths.get(name));
        let sources = if has_result {
            others
        } else {
            instruction.operands
        };
        let mut depth = self.depth_of(sources).max(guard.copied().unwrap_or(0));
        self.is_any_used |= depth >= self.depth.max(1);
        // The assembler cannot know that a loaded address is the same for a whole warp.
        let may_be_uniform = access.is_some_and(|access| self.depth_of(access.address) == 0);

        let kind = access.map(|access| access.shape.kind());
        let is_load =
            kind == Some(AccessKind::Load) || instruction.name() == "atom" && kind.is_some();
        let may_alias = is_load && access.is_some_and(|load| self.may_alias(instruction, load));
        let is_held_back = match self.obstacle {
            Some(Obstacle::Wait) => is_load,
            Some(Obstacle::Store) => may_alias,
            None => false,
        };
        let is_dependent = is_held_back || is_load && depth >= self.depth.max(1);
        if may_alias || is_dependent {
            self.stored.clear();
            self.since_store = None;
        } else if !is_load {
            self.stored.extend(access.map(GlobalAccess::address_text));
        }
        if is_held_back {
            self.depths.clear();
            (self.depth, depth) = (0, 0);
        }
        if is_dependent {
            (self.is_any_used, self.obstacle) = (false, None);
        }
        depth += u32::from(is_load);
        self.depth = self.depth.max(depth);
        let results = first
            .iter()
            .filter(|token| has_result && token.text.starts_with(is_in_word));
        self.depths
            .extend(results.map(|register| (register.text, depth)));

        let obstacle = match instruction.name() {
            _ if instruction.is_barrier_or_call() => Some(Obstacle::Wait),
            "cp" if instruction.opcode.contains(".wait") => Some(Obstacle::Wait),
            "bra" if self.is_any_used => Some(Obstacle::Wait),
            _ if kind.is_some() && !is_load && self.is_any_used => Some(Obstacle::Store),
            _ => None,
        };
        if obstacle > self.obstacle {
            self.obstacle = obstacle;
        }
        let is_barrier =
            matches!(instruction.name(), "bar" | "barrier") && !instruction.has_any(&["warp"]);
        self.follows_barrier = is_barrier || self.follows_barrier && !is_load;
        if instruction.may_call_or_wait() {
            self.since_store = None;
        } else if let Some(gap) = &mut self.since_store {
            gap.instructions += 1;
            gap.has_branch |= matches!(instruction.name(), "bra" | "brx");
        }
        let shape = self.marked_shape(instruction, access?, may_be_uniform);
        Some(shape.dependent(is_dependent))
    }

    /// Whether a load may read what an earlier store wrote. Read-only data cannot, nor another offset from the same base.
    fn may_alias(&self, instruction: &Instruction, load: &GlobalAccess) -> bool {
        let is_plain = instruction.name() == "ld" && !load.shape.is_volatile();
        let loaded = load.address_text();
        let is_apart = |stored: &String| {
            is_plain && *stored != loaded && stored.split('+').next() == loaded.split('+').next()
        };
        !instruction.has_any(&["nc"]) && !self.stored.iter().all(is_apart)
    }

    /// Marks a load that guards an atomic, an atomic that can be aggregated, and the stores that cannot merge or that follow a barrier.
    fn marked_shape(
        &mut self,
        instruction: &Instruction,
        access: &GlobalAccess,
        may_be_uniform: bool,
    ) -> AccessShape {
        let (shape, address) = (access.shape, access.address_text());
        match shape.kind() {
            AccessKind::Load => match self.later_atomics.get(&address) {
                Some(&is_reducible) => shape
                    .guarding_atomic()
                    .aggregatable(is_reducible && may_be_uniform),
                None => shape,
            },
            AccessKind::Atomic => {
                self.later_atomics.remove(&address);
                shape.aggregatable(instruction.is_reducible_atomic() && may_be_uniform)
            }
            AccessKind::Store => {
                let gap = self.since_store.replace(Gap::default());
                shape
                    .first_store(!gap.is_some_and(Gap::lets_stores_merge))
                    .following_barrier(self.follows_barrier)
            }
        }
    }

    fn depth_of(&self, operands: Tokens) -> u32 {
        let depths = operands
            .iter()
            .filter_map(|token| self.depths.get(token.text));
        depths.copied().max().unwrap_or(0)
    }
}
