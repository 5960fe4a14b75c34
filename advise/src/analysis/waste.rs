//! The findings that leave every buffer where it is.

use super::{allocations, costs::Cost, evidence::Evidence, finding::Finding, pageable, redundant};

pub fn findings(evidence: &Evidence, mut costs: Vec<&Cost>) -> Vec<Finding> {
    let (mut findings, removed) = redundant::findings(evidence, &costs);
    findings.extend(allocations::findings(evidence, &costs));
    costs.retain(|cost| !removed.contains(&cost.key));
    findings.extend(pageable::findings(evidence, &costs));
    findings
}
