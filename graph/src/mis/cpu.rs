//! The same rounds in plain Rust. Cores see each other's decisions as they come, which changes none.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use rayon::prelude::*;

use super::order::{IN, OUT, Order, first_status, is_undecided};
use crate::{Neighbours, parts::take};

/// A smaller task would take less time than waking a thread for it.
const VERTICES_PER_TASK: usize = 1 << 10;

/// Longer rows wait for the second round, by when most of their owners are out.
const SHORT_ROW: usize = 16;

pub struct Statuses<'a> {
    neighbours: &'a Neighbours,
    order: Order,
    statuses: Vec<AtomicU8>,
}

impl<'a> Statuses<'a> {
    pub fn new(neighbours: &'a Neighbours, order: Order) -> Self {
        Self {
            neighbours,
            order,
            statuses: (0..neighbours.vertices()).map(|_| OUT.into()).collect(),
        }
    }

    /// Visits every vertex in every round. Returns the rounds that it took.
    pub fn textbook(&self) -> u64 {
        self.classify();
        let waiting = || self.neighbours.par_vertices().filter(|&v| self.waits(v));
        let mut rounds = 1;
        while waiting().count() > 0 {
            rounds += 1;
        }
        rounds
    }

    /// Keeps a list of the undecided. Returns the rounds that it took.
    pub fn tuned(&self) -> u64 {
        self.classify();
        let is_long = |vertex| self.neighbours.of(vertex).len() > SHORT_ROW;
        let vertices = self.neighbours.par_vertices();
        let mut waiting: Vec<_> = vertices.filter(|&v| is_long(v) || self.waits(v)).collect();
        let mut rounds = 1;
        while !waiting.is_empty() {
            let vertices = waiting.into_par_iter().with_min_len(VERTICES_PER_TASK);
            waiting = vertices.filter(|&vertex| self.waits(vertex)).collect();
            rounds += 1;
        }
        rounds
    }

    pub fn take_members(&mut self) -> Vec<bool> {
        let statuses = self.statuses.iter_mut().map(AtomicU8::get_mut);
        statuses.map(|status| take(status) == IN).collect()
    }

    fn classify(&self) {
        let vertices = self.neighbours.par_vertices();
        vertices.for_each(|v| self.set(v, first_status(self.neighbours.of(v).len())));
    }

    /// Has the vertex join if it comes before every neighbour that is not out. Returns whether it must wait.
    fn waits(&self, vertex: u32) -> bool {
        let status = self.get(vertex);
        if !is_undecided(status) {
            return false;
        }
        let (row, own) = (
            self.neighbours.of(vertex),
            self.order.priority(vertex, status),
        );
        if row
            .iter()
            .any(|&to| self.order.priority(to, self.get(to)) < own)
        {
            return true;
        }
        self.set(vertex, IN);
        // A hub is put out by many, whose stores would take its cache line from each other.
        let undecided = row.iter().filter(|&&to| self.get(to) != OUT);
        undecided.for_each(|&to| self.set(to, OUT));
        false
    }

    fn get(&self, vertex: u32) -> u8 {
        self.statuses[vertex as usize].load(Relaxed)
    }

    fn set(&self, vertex: u32, status: u8) {
        self.statuses[vertex as usize].store(status, Relaxed);
    }
}
