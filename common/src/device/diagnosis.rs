//! What a card's attributes and a module's header say about a failed call.

use crate::driver::{Card, DriverError, Grid};

/// The `.version` of the committed PTX, and the first driver that takes it.
const OWN_PTX: (&str, &str) = ("8.4", " (CUDA 12.4, driver 550)");

/// The fault, with its likely cause where the card's attributes show one.
pub(super) fn of_fault(card: &Card, fault: &DriverError) -> String {
    let cause = match fault.code {
        DriverError::LAUNCH_TIMEOUT if card.has_watchdog => {
            "; a display's watchdog ends this card's long kernels, so use a smaller input or a card with no display"
        }
        DriverError::COOPERATIVE_LAUNCH_TOO_LARGE => {
            "; all blocks of a cooperative launch must fit on the device at once"
        }
        _ => "",
    };
    format!("{fault}{cause}")
}

/// What was being done when a launch failed.
pub(super) fn of_launch(card: &Card, entry: &str, grid: Grid) -> String {
    match grid.cooperative && !card.launches_cooperatively {
        true => format!(
            "launching {entry} cooperatively, which this card or its driver does not support,"
        ),
        false => format!("launching {entry}"),
    }
}

/// Why host memory was not pinned, and what to do.
pub(crate) fn of_pinning(card: &Card, fault: &DriverError) -> String {
    let cause = match card.registers_host_memory {
        true => "the driver refused",
        false => "this card cannot register host memory",
    };
    format!("and {cause}: {fault}; --backend pageable pins nothing")
}

/// What a module that did not load declares, what the card has, and the remedy if they show one.
pub(super) fn of_module(card: &Card, ptx: &str, fault: &DriverError) -> String {
    let [version, target] =
        [".version", ".target"].map(|name| directive(ptx, name).unwrap_or("(none)"));
    let ((major, minor), (cuda, release)) = (card.compute_capability, card.cuda_version);
    let toolkit = if version == OWN_PTX.0 { OWN_PTX.1 } else { "" };
    let remedy = if fault.code == DriverError::PTX_TOO_NEW {
        format!("; update the driver, or compile with CUDA {cuda}.{release} or older")
    } else if excludes(target, 10 * major + minor) {
        format!("; use a card that runs {target}, or compile for sm_{major}{minor}")
    } else {
        String::new()
    };
    format!(
        "{fault}; it has compute capability {major}.{minor} and a driver for CUDA {cuda}.{release}, \
         and the PTX has .version {version}{toolkit} and .target {target}{remedy}"
    )
}

fn directive<'a>(ptx: &'a str, name: &str) -> Option<&'a str> {
    let operands = ptx
        .lines()
        .find_map(|line| line.trim_start().strip_prefix(name))?;
    operands
        .split([' ', '\t', ',', '/'])
        .find(|word| !word.is_empty())
}

/// Whether PTX for `target` cannot run on a card of this capability, such as 90.
fn excludes(target: &str, capability: u32) -> bool {
    let number = target.trim_matches(|letter: char| !letter.is_ascii_digit());
    number
        .parse()
        .is_ok_and(|needed: u32| match target.chars().last() {
            // Architecture-specific and family-specific targets do not run on later cards.
            Some('a') => needed != capability,
            Some('f') => needed > capability || needed / 10 != capability / 10,
            _ => needed > capability,
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Devices;

    fn hopper() -> Card {
        Card {
            compute_capability: (9, 0),
            cuda_version: (12, 8),
            ..Devices::simulated(1, "").unwrap().gpus()[0].card().clone()
        }
    }

    fn fault(code: i32) -> DriverError {
        DriverError {
            code,
            detail: "failed".into(),
        }
    }

    #[test]
    fn a_module_is_judged_by_its_own_header() {
        let on_hopper = |version, target, code| {
            let ptx = format!("// .version 1.0\n.version {version}\n\t.target {target}, debug\n");
            of_module(&hopper(), &ptx, &fault(code))
        };
        assert!(on_hopper("9.0", "sm_75", 222).ends_with(
            ".version 9.0 and .target sm_75; update the driver, or compile with CUDA 12.8 or older"
        ));
        assert!(on_hopper("8.7", "sm_120", 218).ends_with("compile for sm_90"));
        assert!(on_hopper("8.7", "sm_90a", 218).ends_with(".target sm_90a"));
        assert!(excludes("sm_90a", 100) && excludes("sm_100f", 120) && !excludes("sm_100f", 103));
    }

    #[test]
    fn a_cause_is_named_only_on_a_card_that_has_it() {
        let limited = Card {
            has_watchdog: true,
            registers_host_memory: false,
            launches_cooperatively: false,
            ..hopper()
        };
        for (card, is_limited) in [(limited, true), (hopper(), false)] {
            assert_eq!(
                of_fault(&card, &fault(702)).contains("watchdog"),
                is_limited
            );
            let launch = of_launch(&card, "solve", Grid::cooperative(1, 1));
            assert_eq!(launch.contains("does not support"), is_limited);
            let pinning = of_pinning(&card, &fault(801));
            assert_eq!(pinning.contains("cannot register"), is_limited);
            assert!(pinning.contains("--backend pageable"));
        }
    }
}
