//! Adds the probe's calls to a module. Nothing adds a line before the end, so errors still name the original's.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};

use super::{
    bytes_of,
    outline::{Function, Outline, Statement, Tokens, find},
};
use crate::access::{AccessKind, AccessShape};

const PROTOTYPES: &str = " .func copycost_access(.param .b64 address, .param .b32 shape); \
    .func copycost_tally(.param .b64 executed, .param .b64 divergent);";

const PROLOGUE: &str = " .reg .b64 %copycost_executed, %copycost_divergent; \
    mov.u64 %copycost_executed, 0; mov.u64 %copycost_divergent, 0;";

const TALLY: &str = "{ .param .b64 copycost_executed; st.param.b64 [copycost_executed], %copycost_executed; \
    .param .b64 copycost_divergent; st.param.b64 [copycost_divergent], %copycost_divergent; \
    call copycost_tally, (copycost_executed, copycost_divergent); }";

/// What a thread hands the probe in place of a shape, if it makes no access to global memory.
const ABSENT: u32 = u32::MAX;

/// Instructions that reach global memory without one plain address for each thread.
const UNTRACEABLE: &[&str] = &[
    "cp.async.c",
    "cp.async.bulk.",
    "cp.reduce",
    "st.async",
    "red.async",
    "multimem",
    "tex.",
    "tld4",
    "suld",
    "sust",
    "sured",
    "wmma.load",
    "wmma.store",
];

/// `ptx`, with every access to global memory and every basic block reported to `probe`.
pub fn rewrite(ptx: &str, probe: &str) -> Result<String> {
    let (module, probe_module) = (Outline::new(ptx)?, Outline::new(probe)?);
    let mut editor = Editor {
        source: ptx,
        edits: Vec::new(),
    };
    for directive in [".version", ".target"] {
        let [own, needed] =
            [&module, &probe_module].map(|module| module.setting(directive).unwrap_or_default());
        if numbers_in(own) < numbers_in(needed) {
            editor.edits.push((span_of(own, ptx), needed.into()));
        }
    }
    let [end, probe_start] = [(&module, ptx), (&probe_module, probe)].map(|(module, text)| {
        span_of(
            module.setting(".address_size").expect("outlines have one"),
            text,
        )
        .end
    });
    editor.edits.push((end..end, PROTOTYPES.into()));
    for function in module.functions()? {
        editor.function(&function)?;
    }
    Ok(editor.finish().replace('\0', "") + "\n" + &probe[probe_start..])
}

/// Orders `8.4` before `8.10`, and `sm_90a` before `sm_100`.
fn numbers_in(word: &str) -> Vec<u32> {
    let parts = word.split(|character: char| !character.is_ascii_digit());
    parts.filter_map(|digits| digits.parse().ok()).collect()
}

fn span_of(token: &str, source: &str) -> Range<usize> {
    let start = token.as_ptr().addr() - source.as_ptr().addr();
    start..start + token.len()
}

struct Editor<'a> {
    source: &'a str,
    edits: Vec<(Range<usize>, String)>,
}

impl Editor<'_> {
    fn function(&mut self, function: &Function) -> Result<()> {
        let brace = span_of(function.header[function.header.len() - 1].text, self.source);
        let is_bounded = find(function.header, &[".maxntid", ".reqntid", ".maxnreg"]).is_some();
        // Otherwise the probe's registers could leave too few for a block that fitted before.
        let bound = if function.is_kernel() && !is_bounded {
            ".maxntid 1024 "
        } else {
            ""
        };
        self.edits.push((brace, format!("{bound}{{{PROLOGUE}")));

        let mut uncounted = 0;
        for statement in &function.statements {
            match *statement {
                Statement::Label(label) if uncounted > 0 => {
                    self.before(label, count(std::mem::take(&mut uncounted), ""))
                }
                Statement::Label(_) => {}
                Statement::Instruction(tokens) => {
                    let code = Instruction::new(tokens)
                        .and_then(|instruction| instruction.probe(&mut uncounted));
                    self.before(
                        tokens[0].text,
                        code.with_context(|| format!("PTX line {}", tokens[0].line))?,
                    );
                }
            }
        }
        if uncounted > 0 {
            self.before(function.closing_brace, count(uncounted, "") + TALLY);
        }
        Ok(())
    }

    fn before(&mut self, token: &str, code: String) {
        let start = span_of(token, self.source).start;
        self.edits.push((start..start, code));
    }

    fn finish(mut self) -> String {
        self.edits.sort_by_key(|(span, _)| span.start);
        let (mut text, mut done) = (String::new(), 0);
        for (span, code) in self.edits {
            text.extend([&self.source[done..span.start], &code]);
            done = span.end;
        }
        text + &self.source[done..]
    }
}

struct Instruction<'t, 'a> {
    /// The predicate, and whether it is negated.
    guard: Option<(&'a str, bool)>,
    opcode: &'a str,
    operands: Tokens<'t, 'a>,
}

impl<'t, 'a> Instruction<'t, 'a> {
    fn new(tokens: Tokens<'t, 'a>) -> Result<Self> {
        let (guard, rest) = match tokens {
            [at, not, name, rest @ ..] if at.text == "@" && not.text == "!" => {
                (Some((name.text, true)), rest)
            }
            [at, name, rest @ ..] if at.text == "@" => (Some((name.text, false)), rest),
            rest => (None, rest),
        };
        let (opcode, operands) = rest.split_first().context("a guard has no instruction")?;
        Ok(Self {
            guard,
            opcode: opcode.text,
            operands,
        })
    }

    /// The code that goes before it. One that ends a basic block counts the block's instructions.
    fn probe(&self, uncounted: &mut u32) -> Result<String> {
        let opcode = self.opcode;
        ensure!(
            !UNTRACEABLE.iter().any(|start| opcode.starts_with(start))
                || opcode.starts_with("wmma") && opcode.contains(".shared"),
            "`{opcode}` cannot be traced, and a trace would lack what it reads or writes"
        );
        // A card may let lanes leave one by one or together, and that should change no count.
        *uncounted += u32::from(!opcode.starts_with("ret") && opcode != "exit");
        let mut end_block = |agreement: &str| count(std::mem::take(uncounted), agreement);
        let on_guard = self.guard.map(|(name, _)| {
            format!("vote.sync.uni.pred %copycost_agree, {name}, %copycost_lanes;")
        });
        let on_guard = on_guard.unwrap_or_default();
        Ok(match opcode.split('.').next().unwrap_or(opcode) {
            "ld" | "ldu" => self.report(AccessKind::Load)?,
            "st" => self.report(AccessKind::Store)?,
            "atom" | "red" => self.report(AccessKind::Atomic)?,
            "bra" => end_block(&on_guard),
            "brx" => {
                let index = self.operands.first().context("`brx` has no index")?.text;
                end_block(&format!(
                    "match.all.sync.b32 %copycost_lower|%copycost_agree, {index}, %copycost_lanes;"
                ))
            }
            "ret" | "exit" => end_block(&on_guard) + &self.guarded(TALLY),
            _ => String::new(),
        })
    }

    fn report(&self, kind: AccessKind) -> Result<String> {
        let modifiers = || self.opcode.split('.').skip(1);
        let is_in = |spaces: &[&str]| {
            modifiers().any(|modifier| spaces.iter().any(|space| modifier.starts_with(space)))
        };
        if is_in(&["shared", "local", "param", "const"]) {
            return Ok(String::new());
        }
        let vector =
            modifiers().find_map(|modifier| modifier.strip_prefix('v')?.parse::<u8>().ok());
        let bytes = modifiers()
            .find_map(bytes_of)
            .map(|bytes| bytes * u32::from(vector.unwrap_or(1)));
        let bytes = bytes.filter(|bytes| bytes.is_power_of_two() && *bytes <= 32);
        let AccessShape(shape) = AccessShape::of(
            kind,
            bytes.with_context(|| format!("`{}` has no known size", self.opcode))?,
        );

        let (Some(open), Some(close)) = (find(self.operands, &["["]), find(self.operands, &["]"]))
        else {
            bail!("`{}` has no address", self.opcode);
        };
        let address: String = self
            .operands
            .iter()
            .take(close)
            .skip(open + 1)
            .map(|token| token.text)
            .collect();
        let (base, offset) = address.split_once('+').unwrap_or((&address, "0"));
        let absent_unless = |name: &str, is_negated| match is_negated {
            false => format!("selp.b32 %copycost_shape, %copycost_shape, {ABSENT}, {name};"),
            true => format!("selp.b32 %copycost_shape, {ABSENT}, %copycost_shape, {name};"),
        };
        let mut conditions = self
            .guard
            .map(|(name, is_negated)| absent_unless(name, is_negated))
            .unwrap_or_default();
        // A generic address may as well be in shared or local memory.
        if !is_in(&["global"]) {
            conditions += " .reg .pred %copycost_global; isspacep.global %copycost_global, %copycost_address; ";
            conditions += &absent_unless("%copycost_global", false);
        }
        Ok(format!(
            "{{ .reg .b64 %copycost_address; mov.u64 %copycost_address, {base}; \
             add.s64 %copycost_address, %copycost_address, {offset}; \
             .reg .b32 %copycost_shape; mov.b32 %copycost_shape, {shape}; {conditions} \
             .param .b64 copycost_address; st.param.b64 [copycost_address], %copycost_address; \
             .param .b32 copycost_shape; st.param.b32 [copycost_shape], %copycost_shape; \
             call copycost_access, (copycost_address, copycost_shape); }}"
        ))
    }

    /// `code`, for the threads that run this instruction.
    fn guarded(&self, code: &str) -> String {
        let Some((name, is_negated)) = self.guard else {
            return code.into();
        };
        let unless = if is_negated { "" } else { "!" };
        format!("{{ @{unless}{name} bra copycost_skip; {code} copycost_skip: }}")
    }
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
