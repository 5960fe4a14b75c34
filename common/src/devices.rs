//! Finding, naming and opening devices.

use std::{any::Any, fmt, str::FromStr};

use serde::Serialize;

use crate::{
    Card, Error, Gpu, Result, Split,
    device::{
        cuda::{self, Cuda},
        simulated::{self, Simulated},
    },
};

/// One bit of a word tracks each device's copy of an array, and one the host's.
const MOST_DEVICES: usize = 63;

/// The devices named by `--devices`: `0,1` or `sim,sim`. A card named twice gets two contexts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceList(Kind);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Kind {
    Cards(Vec<u32>),
    Simulated(usize),
}

impl Default for DeviceList {
    fn default() -> Self {
        Self(Kind::Cards(vec![0]))
    }
}

impl FromStr for DeviceList {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let words: Vec<_> = text.split(',').map(str::trim).collect();
        if words.len() > MOST_DEVICES {
            return Err(Error::Setting(format!(
                "at most {MOST_DEVICES} devices can be used at once"
            )));
        }
        if words.iter().all(|word| word.eq_ignore_ascii_case("sim")) {
            return Ok(Self(Kind::Simulated(words.len())));
        }
        let ordinals: Result<_, _> = words.iter().map(|word| word.parse()).collect();
        let expected =
            "expected card numbers, such as 0,1, or simulated cards, such as sim,sim, but not both";
        ordinals
            .map(|cards| Self(Kind::Cards(cards)))
            .map_err(|_| Error::Setting(expected.into()))
    }
}

/// The cards of this machine.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Survey {
    /// In the driver's order; never empty.
    pub cards: Vec<Card>,
    /// For each card, those whose memory it can reach directly.
    pub peers: Vec<Vec<u32>>,
}

impl Survey {
    /// Asks the driver. Fails with [`Error::NoGpu`] and the reason if there is no card.
    pub fn take() -> Result<Self> {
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

/// Open devices, and each one's share of the work. Clones are the same devices.
#[derive(Clone)]
pub struct Devices {
    gpus: Vec<Gpu>,
    split: Split,
}

impl Devices {
    /// Opens the devices, with even shares. The variable `COPYCOST_SIM` adjusts simulated ones.
    pub fn open(list: &DeviceList) -> Result<Self> {
        match &list.0 {
            Kind::Cards(ordinals) => Self::real(ordinals),
            Kind::Simulated(cards) => {
                Self::simulated(*cards, &std::env::var("COPYCOST_SIM").unwrap_or_default())
            }
        }
    }

    /// The cards of a new simulated machine, adjusted by settings such as `seed=7,peer-access=false`.
    pub fn simulated(cards: usize, settings: &str) -> Result<Self> {
        if !(1..=MOST_DEVICES).contains(&cards) {
            return Err(Error::Setting(format!(
                "a simulated machine has 1 to {MOST_DEVICES} cards"
            )));
        }
        let cards = simulated::open(simulated::configure(cards, settings)?).into_iter();
        Ok(Self::even(
            cards
                .enumerate()
                .map(|(index, card)| Gpu::new(index, card))
                .collect(),
        ))
    }

    fn real(ordinals: &[u32]) -> Result<Self> {
        let cards = Survey::take()?.cards;
        let open = |(index, &ordinal): (usize, &u32)| {
            let card = cards.get(ordinal as usize).ok_or_else(|| {
                let last = cards.len() - 1;
                Error::Setting(format!("there is no device {ordinal}: the last is {last}"))
            })?;
            let device = Cuda::open(card.clone()).map_err(|fault| {
                Error::Device(format!(
                    "device {ordinal} ({}) did not open: {fault}",
                    card.name
                ))
            })?;
            Ok(Gpu::new(index, device))
        };
        Ok(Self::even(
            ordinals
                .iter()
                .enumerate()
                .map(open)
                .collect::<Result<_>>()?,
        ))
    }

    fn even(gpus: Vec<Gpu>) -> Self {
        Self {
            split: Split::even(gpus.len()),
            gpus,
        }
    }

    /// The same devices with other shares; `None` keeps those they have.
    pub fn with_split(self, split: Option<&Split>) -> Result<Self> {
        let Some(split) = split else { return Ok(self) };
        let (shares, devices) = (split.devices(), self.gpus.len());
        if shares != devices {
            return Err(Error::Setting(format!(
                "the split {split} needs {shares} device(s), and --devices names {devices}"
            )));
        }
        Ok(Self {
            split: split.clone(),
            ..self
        })
    }

    /// In the order that they were named; never empty.
    pub fn gpus(&self) -> &[Gpu] {
        &self.gpus
    }

    /// Each device's share of the work.
    pub fn split(&self) -> &Split {
        &self.split
    }

    /// Whether they are simulated.
    pub fn are_simulated(&self) -> bool {
        self.gpus[0].card().simulated
    }

    /// Whether two of them are contexts on one card, so that no time says anything about a link.
    pub fn share_a_card(&self) -> bool {
        self.pairs()
            .any(|(gpu, peer)| gpu.card().ordinal == peer.card().ordinal)
    }

    /// Device and pinned memory now held on a simulated machine, by which a test finds leaks.
    pub fn simulated_bytes_in_use(&self) -> Option<u64> {
        let device: &Simulated = (self.gpus[0].device() as &dyn Any).downcast_ref()?;
        Some(device.simulation().machine.bytes_in_use())
    }

    /// Every ordered pair of different devices.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&Gpu, &Gpu)> {
        let with_others = |gpu| self.gpus.iter().map(move |peer| (gpu, peer));
        self.gpus
            .iter()
            .flat_map(with_others)
            .filter(|(gpu, peer): &(&Gpu, &Gpu)| !gpu.is(peer))
    }

    /// As `--devices` names each.
    pub(crate) fn names(&self) -> Vec<String> {
        let name = |card: &Card| {
            if card.simulated {
                "sim".into()
            } else {
                card.ordinal.to_string()
            }
        };
        self.gpus.iter().map(|gpu| name(gpu.card())).collect()
    }
}

/// The cards' names, such as `2 × NVIDIA H200 (same-card)`.
impl fmt::Display for Devices {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<_> = self
            .gpus
            .iter()
            .map(|gpu| gpu.card().name.as_str())
            .collect();
        let group = |alike: &[&str]| match alike {
            [name] => name.to_string(),
            _ => format!("{} × {}", alike.len(), alike[0]),
        };
        let groups: Vec<_> = names.chunk_by(|a, b| a == b).map(group).collect();
        let note = if self.share_a_card() {
            " (same-card)"
        } else {
            ""
        };
        write!(f, "{}{note}", groups.join(" + "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_name_cards_or_simulations_but_not_both() {
        let parse = |text: &str| text.parse::<DeviceList>().ok().map(|list| list.0);
        assert_eq!(parse("1, 0"), Some(Kind::Cards(vec![1, 0])));
        assert_eq!(parse("sim,SIM"), Some(Kind::Simulated(2)));
        for text in ["", "0,sim", "-1", "0,", &["sim"; 64].join(",")] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_split_needs_a_share_for_each_device() {
        let split = "60,40".parse().unwrap();
        let on = |cards| {
            Devices::simulated(cards, "")
                .unwrap()
                .with_split(Some(&split))
        };
        assert!(on(2).is_ok());
        assert!(
            on(3)
                .err()
                .unwrap()
                .to_string()
                .contains("needs 2 device(s)")
        );
    }
}
