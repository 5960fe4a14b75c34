//! The code that goes into a function, to call the probe and to count its instructions.

use anyhow::{Result, anyhow};

use crate::{
    AccessShape,
    dependence::Dependence,
    instruction::{GlobalAccess, Instruction},
    outline::{Function, Statement},
};

pub const PROTOTYPES: &str = " .func copycost_access(.param .b64 address, .param .b32 shape); \
    .func copycost_tally(.param .b64 executed, .param .b64 divergent);";

pub const PROLOGUE: &str = " .reg .b64 %copycost_executed, %copycost_divergent; \
    mov.u64 %copycost_executed, 0; mov.u64 %copycost_divergent, 0;";

const TALLY: &str = "{ .param .b64 copycost_executed; st.param.b64 [copycost_executed], %copycost_executed; \
    .param .b64 copycost_divergent; st.param.b64 [copycost_divergent], %copycost_divergent; \
    call copycost_tally, (copycost_executed, copycost_divergent); }";

/// What a thread hands the probe in place of a shape, if it makes no access to global memory.
const ABSENT: u32 = u32::MAX;

/// Each piece of code, with the token that it goes before. Fails if an instruction cannot be traced.
pub fn probe_calls<'a>(function: &Function<'_, 'a>) -> Result<Vec<(&'a str, String)>> {
    let (mut calls, mut uncounted, mut dependence) = (Vec::new(), 0, Dependence::of(function));
    for statement in &function.statements {
        match statement {
            &Statement::Label(label) => {
                dependence.label(label);
                if uncounted > 0 {
                    calls.push((label, count(std::mem::take(&mut uncounted), "")));
                }
            }
            Statement::Instruction(instruction) => {
                let first = instruction.tokens[0];
                let access = instruction.global_access();
                let access =
                    access.map_err(|fault| anyhow!("{fault} (PTX line {})", first.line))?;
                let shape = dependence.instruction(instruction, access.as_ref());
                // A card may let lanes leave one by one or together, and that should change no count.
                uncounted += u32::from(!matches!(instruction.name(), "ret" | "exit"));
                let code = match access.zip(shape) {
                    Some((access, shape)) => Some(report(function, instruction, &access, shape)),
                    None => end_basic_block(instruction, &mut uncounted),
                };
                calls.extend(code.map(|code| (first.text, code)));
            }
        }
    }
    if uncounted > 0 {
        calls.push((function.closing_brace, count(uncounted, "") + TALLY));
    }
    Ok(calls)
}

/// Counts the block's instructions, if this is its last.
fn end_basic_block(instruction: &Instruction, uncounted: &mut u32) -> Option<String> {
    let on_guard = instruction.guard.map_or(String::new(), |(name, _)| {
        format!("vote.sync.uni.pred %copycost_agree, {name}, %copycost_lanes;")
    });
    let (agreement, after) = match (instruction.name(), instruction.guard) {
        ("bra", _) => (on_guard, String::new()),
        ("brx", _) => {
            let index = instruction.operands.first()?.text;
            let agreement = format!(
                "match.all.sync.b32 %copycost_lower|%copycost_agree, {index}, %copycost_lanes;"
            );
            (agreement, String::new())
        }
        ("ret" | "exit", None) => (on_guard, TALLY.into()),
        ("ret" | "exit", Some((name, is_negated))) => {
            let unless = if is_negated { "" } else { "!" };
            (
                on_guard,
                format!("{{ @{unless}{name} bra copycost_skip; {TALLY} copycost_skip: }}"),
            )
        }
        _ => return None,
    };
    Some(count(std::mem::take(uncounted), &agreement) + &after)
}

fn report(
    function: &Function,
    instruction: &Instruction,
    access: &GlobalAccess,
    AccessShape(shape): AccessShape,
) -> String {
    let address = access.address_text();
    let (base, offset) = address.split_once('+').unwrap_or((&address, "0"));
    let absent_unless = |(name, is_negated): (&str, bool)| match is_negated {
        false => format!("selp.b32 %copycost_shape, %copycost_shape, {ABSENT}, {name};"),
        true => format!("selp.b32 %copycost_shape, {ABSENT}, %copycost_shape, {name};"),
    };
    let tested = |test: String| {
        format!(" .reg .pred %copycost_present; {test}; ")
            + &absent_unless(("%copycost_present", false))
    };
    let mut conditions = instruction.guard.map(absent_unless).unwrap_or_default();
    conditions += &match access.source_limit {
        Some((ignore, is_negated)) if function.is_predicate(ignore) => {
            absent_unless((ignore, !is_negated))
        }
        Some((size, _)) => tested(format!("setp.ne.u32 %copycost_present, {size}, 0")),
        None if access.is_generic => {
            tested("isspacep.global %copycost_present, %copycost_address".into())
        }
        None => String::new(),
    };
    format!(
        "{{ .reg .b64 %copycost_address; mov.u64 %copycost_address, {base}; \
         add.s64 %copycost_address, %copycost_address, {offset}; \
         .reg .b32 %copycost_shape; mov.b32 %copycost_shape, {shape}; {conditions} \
         .param .b64 copycost_address; st.param.b64 [copycost_address], %copycost_address; \
         .param .b32 copycost_shape; st.param.b32 [copycost_shape], %copycost_shape; \
         call copycost_access, (copycost_address, copycost_shape); }}"
    )
}

/// Has the first active lane count a basic block, and a divergent branch if `agreement` finds one.
fn count(instructions: u32, agreement: &str) -> String {
    let divergence = match agreement {
        "" => "",
        _ => {
            "selp.u64 %copycost_first, 0, %copycost_first, %copycost_agree; \
            add.u64 %copycost_divergent, %copycost_divergent, %copycost_first;"
        }
    };
    format!(
        "{{ .reg .b32 %copycost_lanes, %copycost_lower; .reg .b64 %copycost_first; .reg .pred %copycost_agree; \
         activemask.b32 %copycost_lanes; mov.u32 %copycost_lower, %lanemask_lt; \
         and.b32 %copycost_lower, %copycost_lower, %copycost_lanes; setp.eq.u32 %copycost_agree, %copycost_lower, 0; \
         selp.u64 %copycost_first, 1, 0, %copycost_agree; \
         mad.lo.u64 %copycost_executed, %copycost_first, {instructions}, %copycost_executed; \
         {agreement} {divergence} }}"
    )
}
