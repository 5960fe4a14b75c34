//! Adds the probe to a whole module, or to a copy of one kernel.

use std::{collections::HashMap, ops::Range};

use anyhow::{Context, Result, anyhow, ensure};

use crate::{
    lexer::span_of,
    outline::{Declaration, Function, Outline, Tokens, find, needed_by},
    probe_calls::{PROLOGUE, PROTOTYPES, probe_calls},
    reconvergence::Reconvergence,
};

/// A module that reports every access to global memory, and every basic block, to the probe.
pub struct Rewritten {
    /// Nothing adds a line before the end, so errors still name the original's.
    pub ptx: String,
    /// The kernels whose reports are incomplete, and why. They still run.
    pub untraceable: HashMap<String, String>,
}

/// A module of one kernel, which can be launched in place of the original. It uses the original's `.global` variables.
pub struct KernelCopy {
    /// It reports to the probe.
    pub ptx: String,
    /// Its own `.const` variables, which need the original's values.
    pub constants: Vec<String>,
    /// Whether the kernel, or a function that it calls, has an `ld.global.nc`.
    pub has_read_only_loads: bool,
}

/// Rewrites all that can be traced, and appends `probe`.
pub fn rewrite(ptx: &str, probe: &str) -> Result<Rewritten> {
    let module = Outline::new(ptx)?;
    let declarations = module.declarations()?;
    let (mut editor, probe) = Editor::new(ptx, &module, probe)?;
    let mut faults = HashMap::new();
    for (index, declaration) in declarations.iter().enumerate() {
        if let Some(Err(fault)) = declaration
            .function
            .as_ref()
            .map(|function| editor.function(function, ""))
        {
            faults.insert(index, format!("{fault:#}"));
        }
    }
    let kernels = (0..declarations.len())
        .filter(|&index| !faults.is_empty() && declarations[index].is_kernel());
    let untraceable = kernels.filter_map(|kernel| {
        let needed = needed_by(kernel, &declarations, |_| false);
        let fault = needed.iter().find_map(|index| faults.get(index))?;
        Some((declarations[kernel].name.into(), fault.clone()))
    });
    Ok(Rewritten {
        untraceable: untraceable.collect(),
        ptx: editor.text_of(0..ptx.len()).replace('\0', "") + "\n" + probe,
    })
}

/// `address_of` finds a variable in the original module, as it is loaded. Fails, with the reason, unless the copy is
/// sure to do as the original does, and can be traced in full.
pub fn copy_kernel(
    ptx: &str,
    kernel: &str,
    probe: &str,
    address_of: impl Fn(&str) -> Option<u64>,
) -> Result<KernelCopy> {
    let module = Outline::new(ptx)?;
    let declarations = module.declarations()?;
    let kernel = (declarations.iter()).position(|one| one.name == kernel && one.is_kernel());
    let is_borrowed = |one: &Declaration| one.is_in(".global") && address_of(one.name).is_some();
    let needed = needed_by(
        kernel.context("its module's PTX lacks it")?,
        &declarations,
        is_borrowed,
    );
    let needed = needed.into_iter().map(|index| &declarations[index]);
    let (borrowed, kept): (Vec<_>, Vec<_>) = needed.partition(|one| is_borrowed(one));

    // A register of the same name takes each borrowed variable's place.
    let register = |one: &&Declaration| {
        Some(format!(
            " .reg .b64 {0}; mov.u64 {0}, {1};",
            one.name,
            address_of(one.name)?
        ))
    };
    let registers: String = borrowed.iter().filter_map(register).collect();
    let (mut editor, probe) = Editor::new(ptx, &module, probe)?;
    let mut constants = Vec::new();
    for declaration in &kept {
        let name = declaration.name;
        refuse_function_pointers(declaration, &kept)?;
        if let Some(function) = &declaration.function {
            editor.function(function, &registers)?;
            // They refer to the debugging sections, which are left behind.
            let locations = function.locations.iter();
            editor
                .edits
                .extend(locations.map(|line| (span_of_all(line, ptx), String::new())));
        } else if declaration.is_in(".const") && address_of(name).is_some() {
            constants.push(name.into());
        } else if declaration.is_in(".global") || declaration.is_in(".const") {
            let is_compilers =
                declaration.has_initialiser() && (name.starts_with('$') || name.starts_with("__"));
            ensure!(is_compilers, "its variable `{name}` cannot be found");
        }
    }
    let [version, target] = [".version", ".target"].map(|directive| {
        editor.text_of(span_of(module.setting(directive).unwrap_or_default(), ptx))
    });
    let mut copy =
        format!(".version {version}\n.target {target}\n.address_size 64\n{PROTOTYPES}\n");
    for declaration in kept {
        copy += &(editor.text_of(span_of_all(declaration.tokens, ptx)) + "\n");
    }
    Ok(KernelCopy {
        has_read_only_loads: copy.contains("ld.global.nc"),
        ptx: copy + probe,
        constants,
    })
}

/// A pointer to a function holds only in the module that it was taken in.
pub fn refuse_function_pointers(declaration: &Declaration, others: &[&Declaration]) -> Result<()> {
    let is_function = |name: &str| {
        let declares = |one: &&Declaration| {
            one.name == name && find(one.tokens, &[".func", ".entry"]).is_some()
        };
        name != declaration.name && others.iter().any(declares)
    };
    let names_function = |tokens: Tokens| tokens.iter().any(|token| is_function(token.text));
    let has_pointer = match &declaration.function {
        Some(function) => function
            .instructions()
            .any(|instruction| match instruction.callee() {
                Some(callee) => callee != declaration.name && !is_function(callee),
                None => names_function(instruction.operands),
            }),
        None => declaration.has_initialiser() && names_function(declaration.tokens),
    };
    (!has_pointer)
        .then_some(())
        .ok_or(anyhow!("it uses function pointers"))
}

struct Editor<'a> {
    source: &'a str,
    edits: Vec<(Range<usize>, String)>,
}

impl<'a> Editor<'a> {
    /// Raises the module's version and target to the probe's. Also gives the part of the probe that is to be appended.
    fn new<'p>(source: &'a str, module: &Outline<'a>, probe: &'p str) -> Result<(Self, &'p str)> {
        let (probe_module, mut edits) = (Outline::new(probe)?, Vec::new());
        for directive in [".version", ".target"] {
            let [own, needed] =
                [module, &probe_module].map(|module| module.setting(directive).unwrap_or_default());
            if numbers_in(own) < numbers_in(needed) {
                edits.push((span_of(own, source), needed.into()));
            }
        }
        let [end, probe_start] =
            [(module, source), (&probe_module, probe)].map(|(module, text)| {
                span_of(
                    module.setting(".address_size").expect("outlines have one"),
                    text,
                )
                .end
            });
        edits.push((end..end, PROTOTYPES.into()));
        Ok((Self { source, edits }, &probe[probe_start..]))
    }

    /// One that cannot be traced is still made fit for the raised target.
    fn function(&mut self, function: &Function, registers: &str) -> Result<()> {
        let is_bounded = find(function.header, &[".maxntid", ".reqntid", ".maxnreg"]).is_some();
        // Otherwise the probe's registers could leave too few for a block that fitted before.
        let bound = if function.is_kernel() && !is_bounded {
            ".maxntid 1024 "
        } else {
            ""
        };
        let reconvergence = Reconvergence::of(function);
        let prologue = reconvergence.as_ref().map_or("", |waits| &waits.prologue);
        self.replace(
            function.header[function.header.len() - 1].text,
            format!("{bound}{{{PROLOGUE}{prologue} .reg .b32 %copycost_members;{registers}"),
        );
        self.add_member_masks(function);
        for (token, code) in reconvergence?
            .code
            .into_iter()
            .chain(probe_calls(function)?)
        {
            self.insert(span_of(token, self.source).start, code);
        }
        Ok(())
    }

    /// From sm_70 on, `shfl` and `vote` must name their lanes. Before, those were the active ones.
    fn add_member_masks(&mut self, function: &Function) {
        for instruction in function
            .instructions()
            .filter(|one| one.lacks_member_mask())
        {
            let whole = span_of_all(instruction.tokens, self.source);
            let guard = &self.source[whole.start..span_of(instruction.opcode, self.source).start];
            let opcode = instruction.opcode.replacen('.', ".sync.", 1);
            self.replace(
                instruction.opcode,
                format!("activemask.b32 %copycost_members; {guard}{opcode}"),
            );
            self.insert(whole.end, ", %copycost_members".into());
        }
    }

    fn insert(&mut self, place: usize, code: String) {
        self.edits.push((place..place, code));
    }

    fn replace(&mut self, token: &str, code: String) {
        self.edits.push((span_of(token, self.source), code));
    }

    /// A part of the source, with the edits that begin in it.
    fn text_of(&mut self, part: Range<usize>) -> String {
        self.edits.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut text, mut done) = (String::new(), part.start);
        for (span, code) in self
            .edits
            .iter()
            .filter(|(span, _)| part.contains(&span.start))
        {
            text.extend([&self.source[done..span.start], code]);
            done = span.end;
        }
        text + &self.source[done..part.end]
    }
}

/// Orders `8.4` before `8.10`, and `sm_90a` before `sm_100`.
fn numbers_in(word: &str) -> Vec<u32> {
    let parts = word.split(|character: char| !character.is_ascii_digit());
    parts.filter_map(|digits| digits.parse().ok()).collect()
}

pub fn span_of_all(tokens: Tokens, source: &str) -> Range<usize> {
    span_of(tokens[0].text, source).start..span_of(tokens[tokens.len() - 1].text, source).end
}
