//! What each access and copy costs, from `calibrate`'s measurements and nothing else.

use anyhow::{Context, Error, Result};
use copycost_common::{Measurement, Profile};
use copycost_trace::traffic::{Accesses, Caches};

/// A rate this many times another's shows that a cache served the reads, or that a TLB did.
const CACHED_RATE: f64 = 4.0;
const TRANSLATED_RATE: f64 = 2.0;

/// A machine, as the placement model sees it. All times are in seconds.
pub struct AccessCosts {
    pub caches: Caches,
    /// Whether L2 keeps mapped memory, which the model does not allow for.
    pub does_l2_serve: bool,
    pub(super) launch: f64,
    pub(super) wait: f64,
    pub(super) instruction: f64,
    /// Of device memory.
    pub(super) sector: f64,
    pub(super) device_latency: f64,
    pub(super) device_contended_atomic: f64,
    pub(super) mapped: Requests,
    pub(super) pinned: [Copies; 2],
    pub(super) pageable: [Copies; 2],
}

/// To mapped memory.
pub(super) struct Requests {
    line_read: f64,
    half_line_read: f64,
    line_write: f64,
    half_line_write: f64,
    partial_write: f64,
    atomic: f64,
    tlb_miss: f64,
    /// Of a read that waits for others to the same line.
    pub contended_read: f64,
    /// Of a request whose page the TLB holds. Atomics on one line each take one.
    pub round_trip: f64,
    /// Of a load that may miss the TLB.
    latency: f64,
    /// Reading and writing at once take the norm of their times with this power.
    pub duplex_power: f64,
}

/// The times of copies in one direction, by their sizes.
pub(super) struct Copies(Vec<(f64, f64)>);

impl AccessCosts {
    /// What an older profile did not measure comes from the bundled one.
    pub fn of(profile: &Profile) -> Result<Self> {
        let measured = Measured::of(profile)?;
        let repeated = measured.all("mapped repeated read")?;
        let uncached = repeated[repeated.len() - 1].rate();
        let is_cached = |reads: &&Measurement| reads.rate() > CACHED_RATE * uncached;
        let caches = Caches {
            multiprocessors: profile.machine.multiprocessors.max(1),
            l1_bytes: (repeated.into_iter().filter(is_cached))
                .map(|reads| reads.size)
                .fold(0, u64::max),
            tlb_bytes: measured
                .widest_within_tlb("mapped random read")?
                .buffer_bytes,
        };

        // A download is also a wait, which a program that maps its buffer still needs.
        let first = |what| Ok::<_, Error>(measured.all(what)?[0]);
        let smallest_copy = first("launch and download")?.seconds - measured.overhead;
        let wait_after_copy = (first("pinned download")?.seconds - smallest_copy).max(0.0);
        let copies = |what| Ok::<_, Error>(Copies::of(&measured.all(what)?, wait_after_copy));
        let queued = first("queued launch")?;
        let launch = queued.seconds / queued.count.max(1) as f64;
        Ok(Self {
            caches,
            does_l2_serve: measured.all("mapped shared read")?.iter().any(is_cached),
            launch,
            wait: (measured.overhead - launch).max(0.0),
            instruction: measured.each("instruction", 0)?,
            sector: measured.each("device streaming read", 512)? / 16.0,
            device_latency: measured.each("device dependent load", 4)?,
            device_contended_atomic: measured.each("device contended atomic", 4)?,
            mapped: Requests::of(&measured, caches.tlb_bytes)?,
            pinned: [copies("pinned upload")?, copies("pinned download")?],
            pageable: [copies("pageable upload")?, copies("pageable download")?],
        })
    }
}

struct Measured<'a> {
    profile: &'a Profile,
    bundled: Profile,
    /// A launch and a wait, which every kernel's measurement includes.
    overhead: f64,
}

impl<'a> Measured<'a> {
    fn of(profile: &'a Profile) -> Result<Self> {
        let mut measured = Self {
            profile,
            bundled: Profile::bundled(),
            overhead: 0.0,
        };
        measured.overhead = measured.all("launch and wait")?[0].seconds;
        Ok(measured)
    }

    /// At least one, in the order that they were made in.
    fn all(&self, what: &str) -> Result<Vec<&Measurement>> {
        let mut sources = [self.profile, &self.bundled]
            .map(|source| Vec::from_iter(source.measured(what)))
            .into_iter();
        (sources.find(|found| !found.is_empty())).with_context(|| lacks(what))
    }

    /// The time of one access of this size, in the largest buffer.
    fn each(&self, what: &str, size: u64) -> Result<f64> {
        let sized = self.all(what)?.into_iter().find(|one| one.size == size);
        Ok(self.one_of(sized.with_context(|| lacks(what))?))
    }

    /// A very short measurement is mostly its overhead.
    fn one_of(&self, measurement: &Measurement) -> f64 {
        (measurement.seconds - self.overhead).max(measurement.seconds / 2.0)
            / measurement.count.max(1) as f64
    }

    /// Of the random accesses of a sector each, those in the largest buffer whose pages the TLB holds.
    fn widest_within_tlb(&self, what: &str) -> Result<&Measurement> {
        let mut sectors = self.all(what)?;
        sectors.retain(|one| one.size == 32);
        let quickest = sectors.iter().map(|one| one.rate()).fold(0.0, f64::max);
        sectors.retain(|one| TRANSLATED_RATE * one.rate() > quickest);
        (sectors.into_iter().max_by_key(|one| one.buffer_bytes)).with_context(|| lacks(what))
    }
}

impl Requests {
    fn of(measured: &Measured, tlb_bytes: u64) -> Result<Self> {
        let each = |what: &str, size| measured.each(&format!("mapped {what}"), size);
        let random = |what| Ok::<_, Error>(measured.one_of(measured.widest_within_tlb(what)?));
        let widest = measured.all("mapped random read")?[0].buffer_bytes;
        let tlb_miss = match widest > tlb_bytes {
            true => each("random read", 32)? / (1.0 - tlb_bytes as f64 / widest as f64),
            false => 0.0,
        };
        let (line_read, line_write) = (each("streaming read", 128)?, each("streaming write", 128)?);
        let both_over_one = each("streaming copy", 128)? / ((line_read + line_write) / 2.0);
        Ok(Self {
            line_read,
            half_line_read: random("mapped random read")?,
            line_write,
            half_line_write: each("streaming write", 32)?,
            partial_write: random("mapped random write")?,
            atomic: each("random atomic", 4)?,
            tlb_miss,
            contended_read: measured.one_of(measured.all("mapped contended read")?[0]),
            round_trip: each("contended atomic", 4)?,
            latency: each("dependent load", 4)?,
            duplex_power: 1.0 / both_over_one.clamp(1.05, 2.0).log2(),
        })
    }

    pub fn reading(&self, accesses: &Accesses) -> f64 {
        accesses.line_reads * self.line_read
            + accesses.half_line_reads * self.half_line_read
            + accesses.atomics * self.atomic
    }

    /// `congestion` is the share of the launch in which writes queue for the link.
    pub fn writing(&self, accesses: &Accesses, congestion: f64) -> f64 {
        accesses.line_writes * self.line_write
            + accesses.half_line_writes * self.half_line_write
            + (accesses.partial_writes + congestion * accesses.congested_writes)
                * self.partial_write
    }

    /// Reads and writes alike send a packet to the host, so small ones gain nothing from the link's two directions.
    pub fn packets(&self, accesses: &Accesses, congestion: f64) -> f64 {
        let reads = accesses.line_reads + accesses.half_line_reads + accesses.atomics;
        let writes = accesses.line_writes + accesses.half_line_writes + accesses.partial_writes;
        (reads + writes + congestion * accesses.congested_writes) * self.half_line_write
    }

    pub fn latency(&self, accesses: &Accesses) -> f64 {
        match accesses.tlb_misses > 0.0 {
            true => self.latency,
            false => self.round_trip,
        }
    }

    pub fn translating(&self, accesses: &Accesses) -> f64 {
        accesses.tlb_misses * self.tlb_miss
    }
}

impl Copies {
    /// `wait` is the part of each measurement that is not the copy's own.
    fn of(measurements: &[&Measurement], wait: f64) -> Self {
        let time = |one: &&Measurement| (one.size.max(1) as f64, (one.seconds - wait).max(0.0));
        Self(measurements.iter().map(time).collect())
    }

    pub fn seconds(&self, bytes: f64) -> f64 {
        seconds_for(bytes, self.0.iter().copied())
    }
}

/// From sizes and their times, smallest first: on the line between the two nearest, or at the largest's rate.
pub fn seconds_for(bytes: f64, measured: impl Iterator<Item = (f64, f64)>) -> f64 {
    let mut below = None::<(f64, f64)>;
    for (size, time) in measured {
        if size >= bytes {
            let between =
                |(low, least): (f64, f64)| least + (time - least) * (bytes - low) / (size - low);
            return below.map_or(time, between);
        }
        below = Some((size, time));
    }
    below.map_or(0.0, |(size, time)| time * bytes / size.max(1.0))
}

fn lacks(what: &str) -> String {
    format!("the profile has no measurement of a {what}; `copycost calibrate` makes one")
}
