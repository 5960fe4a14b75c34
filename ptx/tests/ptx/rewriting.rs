//! What the probe is told of each instruction, and what a kernel's copy holds.

use copycost_ptx::{
    AccessKind::{Atomic, Load, Store},
    AccessShape, KernelCopy, copy_kernel, rewrite, tokens,
};

const PROBE: &str = ".version 8.4\n.target sm_70\n.address_size 64\n// the probe\n";

const MODULE: &str = r#"
.version 6.0
.target sm_52
.address_size 64
.global .u32 counter;
.global .u32 unused;
.global .b8 $str[2] = {97, 0};
.const .u32 factor;
.func (.param .b32 out) sample();
.func helper() { ld.global.u32 %r1, [counter+4]; ld.const.u32 %r2, [factor]; ret; }
.func (.param .b32 out) sample() { tex.1d.v4.u32.s32 {%r1, %r2, %r3, %r4}, [%rd1, {%r5}]; ret; }
.entry plain() {
    .loc 1 2 3, function_name $L__name+1, inlined_at 1 4 0
    mov.u64 %rd1, $str;
    .loc 1 5 1 st.global.u8 [%rd2], 1;
    @%p1 shfl.up.b32 %r1, %r2, 1, 0;
    call helper, ();
}
.entry textured() { call (value), sample, (); }
.entry indirect() { call %rd1, (), prototype; }
.entry pointing() { mov.u64 %rd1, helper; }
.file 1 "kernels.cu"
.section .debug_str { $L__name: .b8 102, 0 }
"#;

fn copy(ptx: &str, kernel: &str) -> anyhow::Result<KernelCopy> {
    let address_of = |name: &str| {
        ["counter", "unused", "factor"]
            .contains(&name)
            .then_some(4096)
    };
    copy_kernel(ptx, kernel, PROBE, address_of)
}

/// What each call of the probe is given.
fn shapes_in(ptx: &str) -> Vec<AccessShape> {
    let calls = ptx.split("mov.b32 %copycost_shape, ").skip(1);
    calls
        .map(|rest| AccessShape(rest.split(';').next().unwrap().parse().unwrap()))
        .collect()
}

fn shapes_of(body: &str) -> Vec<AccessShape> {
    let rewritten = rewrite(&format!("{PROBE}.entry kernel() {{ {body} }}"), PROBE).unwrap();
    assert!(rewritten.untraceable.is_empty(), "{body}");
    shapes_in(&rewritten.ptx)
}

#[test]
fn each_access_has_its_kind_and_size() {
    let (cached, uncached) = (AccessShape::of, |kind, bytes| {
        AccessShape::of(kind, bytes).bypassing_l1(true)
    });
    for (instruction, shape) in [
        (
            "ld.global.nc.v4.f32 {%a, %b, %c, %d}, [%p+-16];",
            Some(cached(Load, 16)),
        ),
        (
            "ld.volatile.u8 %a, [%p];",
            Some(uncached(Load, 1).volatile(true)),
        ),
        ("ld.acquire.gpu.u8 %a, [%p];", Some(uncached(Load, 1))),
        (
            "ld.global.L1::no_allocate.L2::128B.b64 %a, [%p];",
            Some(uncached(Load, 8)),
        ),
        (
            "@!%q st.global.v8.b32 [%p], {1, 2, 3, 4, 5, 6, 7, 8};",
            Some(cached(Store, 32).first_store(true)),
        ),
        (
            "atom.global.add.noftz.bf16x2 %a, [%p], %b;",
            Some(cached(Atomic, 4)),
        ),
        (
            "red.global.add.noftz.f16 [%p], %b;",
            Some(cached(Atomic, 2)),
        ),
        (
            "cp.async.ca.shared.global [%s], [%p], 8;",
            Some(cached(Load, 8)),
        ),
        (
            "cp.async.cg.shared.global.L2::cache_hint [%s], [%p], 0x10, %n, %policy;",
            Some(uncached(Load, 16)),
        ),
        ("cp.async.wait_all;", None),
        ("ld.shared::cta.u32 %a, [%s];", None),
        ("st.local.u32 [%s], 1;", None),
        (
            "wmma.load.a.sync.aligned.row.m16n16k16.shared.f16 {%a}, [%s];",
            None,
        ),
    ] {
        assert_eq!(
            shapes_of(instruction),
            Vec::from_iter(shape),
            "{instruction}"
        );
    }
}

#[test]
fn a_load_is_dependent_if_it_cannot_be_issued_with_the_one_before() {
    let is_dependent = |between: &str, load: &str| {
        let body = format!("ld.global.u64 v, [%p]; {between} {load}");
        shapes_of(&body).last().unwrap().is_dependent()
    };
    let (load, read_only) = ("ld.global.u32 %b, [%q];", "ld.global.nc.u32 %b, [%q];");
    for (between, load, expected) in [
        ("", load, false),
        ("add.u64 %sum, %sum, v;", load, false),
        ("add.u64 %q, %base, v;", load, true),
        ("add.u64 %q, %base, v; mov.u64 %q, %base;", load, false),
        ("setp.eq.u64 p, v, 0; @p", load, true),
        ("setp.eq.u64 p, v, 0; @p bra END;", load, true),
        ("@%other bra END;", load, false),
        ("bar.sync 0;", load, true),
        ("st.global.u64 [%r], v;", load, true),
        ("st.global.u64 [%r], v;", read_only, false),
        ("st.global.u64 [%q+8], v;", load, false),
        ("AGAIN:", "ld.global.u32 %b, [%q]; bra AGAIN;", true),
        // An unrolled gather waits once for all its indices.
        (
            "ld.global.u32 %a, [v]; ld.global.u64 %q, [%p+8];",
            load,
            false,
        ),
        ("ld.global.u64 %q, [v];", load, true),
    ] {
        assert_eq!(is_dependent(between, load), expected, "{between} {load}");
    }
}

#[test]
fn lanes_reconverge_after_a_branch_that_calls_the_probe_unless_it_may_wait_for_them() {
    let waits = |body: &str| {
        let ptx = format!(
            ".version 8.4\n.target sm_70\n.address_size 64\n.entry kernel() {{ {body} neg.s32 %a, %a; ret; }}"
        );
        let rewritten = rewrite(&ptx, PROBE).unwrap().ptx;
        let places = rewritten
            .match_indices("bar.warp.sync")
            .map(|(place, _)| place);
        let next_instruction = |place| {
            ["neg", "abs"]
                .map(|name| (rewritten[place..].find(name), name))
                .into_iter()
                .filter(|next| next.0.is_some())
                .min()
        };
        places
            .map(|place| next_instruction(place).unwrap().1)
            .collect::<Vec<_>>()
            .join(" ")
    };
    for (body, expected) in [
        ("@p bra END; LOAD END:", "neg"),
        ("AGAIN: LOAD @p bra AGAIN;", "neg"),
        (
            "@p bra ELSE; LOAD bra END; ELSE: abs.s32 %a, %a; END:",
            "neg",
        ),
        (
            "AGAIN: @p bra NEXT; LOAD NEXT: abs.s32 %a, %a; @q bra AGAIN;",
            "abs neg",
        ),
        (
            "AGAIN: @p bra NEXT; LOAD NEXT: abs.s32 %a, %a; bar.sync 0; @q bra AGAIN;",
            "abs",
        ),
        ("@p bra END; abs.s32 %a, %a; END:", ""),
        ("@p bra END; LOAD @q ret; END:", ""),
        (
            "AGAIN: atom.global.cas.b32 %a, [%p], 0, 1; @p bra AGAIN;",
            "",
        ),
        ("AGAIN: ld.volatile.global.u32 %a, [%p]; @p bra AGAIN;", ""),
        ("AGAIN: LOAD bra AGAIN;", ""),
    ] {
        assert_eq!(
            waits(&body.replace("LOAD", "ld.global.u32 %a, [%p];")),
            expected,
            "{body}"
        );
    }
}

#[test]
fn an_old_shuffle_is_not_traced_after_a_branch_that_may_leave_lanes_apart() {
    let (shuffle, atomic) = (
        "shfl.bfly.b32 %a, %a, 1, 31;",
        "atom.global.add.u32 %a, [%p], 1;",
    );
    for (body, is_traced) in [
        (format!("@p bra END; {atomic} END: {shuffle}"), false),
        (format!("{shuffle} @p bra END; {atomic} END:"), true),
        (
            format!("@p bra END; ld.global.u32 %a, [%p]; END: {shuffle}"),
            true,
        ),
        (
            format!("AGAIN: {atomic} bar.sync 0; @p bra AGAIN; {shuffle}"),
            true,
        ),
    ] {
        let ptx = format!(
            ".version 6.0\n.target sm_52\n.address_size 64\n.entry kernel() {{ {body} ret; }}"
        );
        let untraceable = rewrite(&ptx, PROBE).unwrap().untraceable;
        assert_eq!(untraceable.is_empty(), is_traced, "{body}");
    }
}

#[test]
fn only_an_integer_reduction_on_an_address_that_was_not_loaded_can_be_aggregated() {
    for (atomic, expected) in [
        ("atom.global.add.u32 %a, [%q], v;", true),
        ("red.global.max.s32 [%q], v;", true),
        ("atom.global.add.u64 %a, [%q], 1;", true),
        ("atom.global.add.u64 %a, [%q], v;", false),
        ("atom.global.add.f32 %a, [%q], v;", false),
        ("atom.global.exch.b32 %a, [%q], v;", false),
        (
            "add.u64 %q, %base, v; atom.global.add.u32 %a, [%q], 1;",
            false,
        ),
    ] {
        let shapes = shapes_of(&format!("ld.global.u64 v, [%p]; {atomic}"));
        assert_eq!(shapes[1].is_aggregatable(), expected, "{atomic}");
    }
}

#[test]
fn only_a_load_of_a_later_atomics_address_guards_it() {
    let shapes = shapes_of(
        "ld.global.u32 v, [%p+4]; ld.global.u32 v, [%p]; ld.global.u32 w, [%q]; \
         atom.global.cas.b32 v, [%p], v, 1; red.global.max.s32 [%q], w; ld.global.u32 v, [%p];",
    );
    let flags = |shape: &AccessShape| (shape.guards_atomic(), shape.is_aggregatable());
    assert_eq!(
        [0, 1, 2, 5].map(|index| flags(&shapes[index])),
        [(false, false), (true, false), (true, true), (false, false)]
    );
}

#[test]
fn a_store_follows_another_unless_the_machine_code_may_branch_load_or_work_between_them() {
    let long = "add.f32 v, v, v;".repeat(8);
    for (between, expected) in [
        (&*long, true),
        (&long.repeat(5), false),
        ("ld.global.nc.f32 v, [%q];", true),
        ("ld.global.f32 v, [%p+4];", true),
        ("ld.global.f32 v, [%p];", false),
        ("ld.global.f32 v, [%q];", false),
        ("ld.volatile.global.f32 v, [%p+4];", false),
        ("div.approx.f32 v, v, w;", true),
        ("div.rn.f32 v, v, w;", false),
        ("@is bra NEXT; add.f32 v, v, v; NEXT:", true),
        (&format!("@is bra NEXT; {long} NEXT:"), false),
        ("AGAIN: @is bra AGAIN;", false),
        ("bar.sync 0;", false),
        ("membar.sys;", false),
    ] {
        let shapes = shapes_of(&format!(
            "st.global.f32 [%p], v; {between} st.global.f32 [%p+4], v;"
        ));
        assert!(shapes[0].is_first_store());
        assert_eq!(
            !shapes.last().unwrap().is_first_store(),
            expected,
            "{between}"
        );
    }
}

#[test]
fn a_store_follows_a_barrier_until_a_load_comes() {
    let (store, load) = ("st.global.f32 [%p], v;", "ld.global.f32 v, [%q];");
    let shapes = shapes_of(&format!(
        "bar.warp.sync -1; {store} bar.sync 0; {store} {store} {load} {store}"
    ));
    assert_eq!(
        Vec::from_iter(shapes.iter().map(|shape| shape.follows_barrier())),
        [false, true, true, false, false]
    );
}

#[test]
fn a_module_keeps_its_lines_and_names_only_the_kernels_that_reach_what_cannot_be_traced() {
    let rewritten = rewrite(MODULE, PROBE).unwrap();
    assert_eq!(
        Vec::from_iter(rewritten.untraceable),
        [(
            "textured".into(),
            "`tex.1d.v4.u32.s32` cannot be traced (PTX line 11)".into()
        )]
    );
    let lines: Vec<_> = rewritten.ptx.lines().collect();
    assert_eq!(lines[1..3], [".version 8.4", ".target sm_70"]);
    assert!(lines[15].contains("@%p1 shfl.sync.up.b32 %r1, %r2, 1, 0, %copycost_members;"));
    assert_eq!(lines.last(), Some(&"// the probe"));
    assert_eq!(shapes_in(&rewritten.ptx).len(), 2);
}

#[test]
fn a_copy_has_what_its_kernel_needs_and_borrows_global_variables() {
    let KernelCopy { ptx, constants, .. } = copy(MODULE, "plain").unwrap();
    assert_eq!(constants, ["factor"]);
    for kept in [
        ".func helper",
        ".global .b8 $str",
        "mov.u64 counter, 4096;",
        "st.global.u8 [%rd2], 1;",
    ] {
        assert!(ptx.contains(kept), "{kept}");
    }
    for dropped in [
        ".u32 counter",
        "unused",
        "sample",
        "textured",
        ".loc",
        "$L__name",
        ".file",
    ] {
        assert!(!ptx.contains(dropped), "{dropped}");
    }
    assert_eq!(
        shapes_in(&ptx),
        [
            AccessShape::of(Load, 4),
            AccessShape::of(Store, 1).first_store(true)
        ]
    );
}

#[test]
fn a_copy_that_might_differ_from_its_original_is_refused() {
    for (ptx, kernel, reason) in [
        (MODULE, "textured", "cannot be traced"),
        (MODULE, "indirect", "function pointers"),
        (MODULE, "pointing", "function pointers"),
        (MODULE, "helper", "lacks it"),
        (
            &MODULE.replace("counter", "private"),
            "plain",
            "`private` cannot be found",
        ),
        (
            &MODULE.replace("size 64", "size 32"),
            "plain",
            ".address_size 64",
        ),
    ] {
        let refusal = copy(ptx, kernel).err().expect(reason).to_string();
        assert!(refusal.contains(reason), "{refusal}");
    }
}

/// A panic would end the user's program.
#[test]
fn damaged_ptx_is_rewritten_or_refused() {
    let mut outcomes = [0; 2];
    for token in tokens(MODULE) {
        let start = token.text.as_ptr().addr() - MODULE.as_ptr().addr();
        let (before, after) = (&MODULE[..start], &MODULE[start + token.text.len()..]);
        let others = [
            "", ";", "{", "}", "(", ")", "[", ":", "@", ".loc", ".target", ".version", ".entry",
            "\"",
        ];
        let changed = others.map(|other| [before, other, after].concat());
        for ptx in changed.iter().map(String::as_str).chain([before]) {
            outcomes[usize::from(rewrite(ptx, PROBE).is_ok())] += 1;
            outcomes[usize::from(copy(ptx, "plain").is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

#[test]
fn only_a_kernels_own_loads_count_as_read_only() {
    let module = format!(
        "{PROBE}.entry plain() {{ ld.global.u32 v, [%p]; }} .entry cached() {{ ld.global.nc.u32 v, [%p]; }}"
    );
    let has_any = |kernel| {
        copy_kernel(&module, kernel, PROBE, |_| None)
            .unwrap()
            .has_read_only_loads
    };
    assert_eq!(["plain", "cached"].map(has_any), [false, true]);
}
