//! Finding the cards.

use serde::Serialize;

use crate::{
    driver::{Card, cuda},
    error::{Error, Result},
};

/// The cards of this machine.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Topology {
    /// In the driver's order; never empty.
    pub cards: Vec<Card>,
    /// For each card, those whose memory it can reach directly.
    pub peers: Vec<Vec<u32>>,
}

impl Topology {
    /// Asks the driver. Fails with [`Error::NoGpu`] and the reason if there is no card.
    pub fn query() -> Result<Self> {
        let cards = cuda::cards()?;
        if cards.is_empty() {
            return Err(Error::NoGpu("the driver shows no card".into()));
        }
        let peers_of = |card: &Card| {
            let reached = |peer: &&Card| cuda::can_reach(card, peer).unwrap_or(false);
            cards
                .iter()
                .filter(reached)
                .map(|peer| peer.ordinal)
                .collect()
        };
        Ok(Self {
            peers: cards.iter().map(peers_of).collect(),
            cards,
        })
    }
}
