//! What the scenarios must do.

use std::collections::BTreeSet;

use cuda_stand_in::StandIn;
use device_api::Error;

use crate::{play, play_on};

macro_rules! named {
    ($($check:ident),* $(,)?) => {
        &[$((stringify!($check), $check)),*]
    };
}

pub const ALL: &[(&str, fn())] = named![
    no_driver_no_device_a_bad_index_and_an_old_driver_differ,
    each_unusable_driver_has_its_own_message,
    a_device_that_cannot_be_queried_hides_no_other,
    an_old_gpu_is_refused,
    listing_makes_no_context,
    the_stand_in_is_never_a_gpu_to_test_on,
    kernels_are_checked_before_the_driver_sees_any,
    refused_ptx_and_exhausted_memory_have_their_own_errors,
    memory_conforms_when_streams_work_as_late_as_they_may,
    launches_and_queues_neither_allocate_nor_wait,
    a_queue_waits_for_another_only_where_they_would_race,
    other_cuda_code_shares_the_context_and_a_stream,
    cust_shares_its_context_streams_and_memory,
    a_stub_hides_no_driver,
    memory_that_runs_out_in_any_call_is_out_of_memory,
    fatal_codes_end_all_work_and_others_do_not,
    free_memory_is_no_ceiling_where_it_is_the_hosts,
    fresh_ptx_and_that_of_the_release_load,
    frames_overlap_with_no_fence_and_no_growth,
    a_copy_of_borrowed_bytes_is_waited_for_at_once,
    a_fence_waits_even_after_another_gpus_fault,
    any_call_may_fail,
    any_call_may_report_a_fault,
    two_devices_and_several_threads_bind_the_right_context,
    every_call_after_a_fault_gives_the_first_cause,
];

fn failed(error: Error) -> String {
    format!("Err({error:?})")
}

#[track_caller]
fn assert_has(printed: &str, pieces: &[&str]) {
    assert!(pieces.iter().all(|piece| printed.contains(piece)), "{printed} lacks {pieces:?}");
}

fn no_driver_no_device_a_bad_index_and_an_old_driver_differ() {
    for scenario in ["list", "open 0"] {
        let (printed, _) = play_on(&StandIn::absent().unwrap(), scenario, "");
        assert_has(&printed, &["Err(NoDriver", "install"]);
        assert_eq!(play(scenario, "fail=cuInit code=100").0, failed(Error::NoDevice));
        assert_eq!(play(scenario, "gpus=0").0, failed(Error::NoDevice));
        let too_old = Error::DriverTooOld { found: "10.2".into(), needed: "11.0".into() };
        assert_eq!(play(scenario, "version=10020").0, failed(too_old));
    }
    assert_eq!(play("open 2", "gpus=2").0, failed(Error::BadIndex { index: 2, count: 2 }));
    assert_eq!(play("open 1", "gpus=2 version=11000").0, "Ok(())");
}

fn each_unusable_driver_has_its_own_message() {
    for (code, words) in [(34, "stub"), (803, "kernel module"), (804, "compatibility")] {
        assert_has(&play("list", &format!("fail=cuInit code={code}")).0, &["Err(NoDriver", words]);
    }
}

fn a_device_that_cannot_be_queried_hides_no_other() {
    let (printed, _) = play("list", "gpus=3 broken=1");
    assert_has(&printed, &["cuda:0", "}), Err(Driver { call: \"cuDeviceGetAttribute\"", "cuda:2"]);
    assert_has(&play("open 1", "gpus=3 broken=1").0, &["Err(Driver"]);
    assert_eq!(play("open 2", "gpus=3 broken=1").0, "Ok(())");
}

fn an_old_gpu_is_refused() {
    assert_has(&play("open 0", "capability=70").0, &["Err(Unsupported", "is 7.0, and 7.5"]);
    assert_eq!(play("open 0", "capability=75").0, "Ok(())");
}

fn listing_makes_no_context() {
    let (printed, log) = play("list", "gpus=2");
    assert_has(&printed, &["id: \"cuda:1\", name: \"Stand-in 1\", kind: Gpu, threads: 6144"]);
    assert_has(&printed, &["Some(1073741824), cache_bytes: Some(4194304), has_watchdog: true"]);
    assert_eq!(log.calls.iter().find(|call| call.contains("Ctx")), None);
}

fn the_stand_in_is_never_a_gpu_to_test_on() {
    assert_has(&play("test_gpus", "").0, &["Err(", "runs no kernel"]);
}

fn kernels_are_checked_before_the_driver_sees_any() {
    let (printed, log) = play("bad_kernels", "");
    let wanted = [
        ["SAMPLE", "laid out differently"],
        ["SAMPLE", "other names or another order"],
        ["SAMPLE", "other names or another order"],
        ["SAMPLE", "the fields of `Vec2` have another order"],
        [
            "SAMPLE",
            "has conformance_kernels::toolbox::SAMPLE and no driver::stale::unchanged::SAMPLE",
        ],
        ["UNBUILT", "not in the PTX"],
        ["COPY", "no PTX"],
        ["COPY", "damaged"],
    ];
    assert_eq!(printed.lines().count(), wanted.len());
    for (line, [kernel, cause]) in printed.lines().zip(wanted) {
        assert_has(line, &["Err(BadKernel", kernel, cause]);
    }
    assert_eq!(log.count("cuModuleLoadDataEx"), 0);
}

fn refused_ptx_and_exhausted_memory_have_their_own_errors() {
    for (scenario, call, kernel) in [
        ("work", "cuModuleLoadDataEx", "VISIT"),
        ("with_calls", "cuLinkAddData_v2", "GRAPH_ON_SKY"),
    ] {
        let failing = |code| play(scenario, &format!("fail={call} code={code}")).0;
        assert_has(&failing(222), &["Err(DriverTooOld", "13.0"]);
        assert_has(&failing(218), &["Err(BadKernel", kernel]);
    }
    let (_, log) = play("with_calls", "");
    assert_eq!(["cuLinkComplete", "cuModuleLoadDataEx"].map(|call| log.count(call)), [1, 2]);
    let (_, log) = play("work", "");
    let allocations = (1..).zip(&log.calls).filter(|(_, call)| *call == "cuMemAlloc_v2");
    let names = ["launch cursors", "from", "to", "launch cursors"];
    assert_eq!(log.count("cuMemAlloc_v2"), names.len());
    for ((number, _), name) in allocations.zip(names) {
        let (printed, _) = play("work", &format!("fail={number} code=2"));
        assert_has(&printed, &[&format!("Err(OutOfMemory {{ name: {name:?}")]);
    }
}

fn memory_conforms_when_streams_work_as_late_as_they_may() {
    for case in [
        "memory::is_zeroed_and_aligned",
        "memory::statistics_follow_the_live_buffers",
        "memory::too_much_is_an_error_that_names_the_buffer",
        "memory::copies_touch_their_region_alone",
        "memory::bad_copies_are_refused",
        "arguments::of_another_device_are_refused",
        "arguments::that_were_freed_are_refused",
        "launch::each_span_gets_a_time",
        "slices::keep_their_buffer_alive_and_take_no_memory",
        "slices::are_copied_in_order",
        "slices::bad_copies_are_refused",
        "events::copies_that_do_not_wait_keep_their_place",
        "events::bad_copies_that_do_not_wait_are_refused",
        "events::can_be_polled_and_free_what_came_before",
        "events::of_another_device_can_be_waited_for",
    ] {
        play(&format!("case {case}"), "");
    }
}

fn launches_and_queues_neither_allocate_nor_wait() {
    let [(_, few), (printed, many)] = ["launches 1", "launches 1000"].map(|name| play(name, ""));
    assert_eq!((&*printed, many.count("cuLaunchKernel")), ("Ok(())", 3000));
    assert_eq!(many.count("cuStreamCreateWithPriority"), 1);
    assert_eq!(many.count("cuEventRecord"), 0);
    // The ring of cursors is zeroed twice more. Each call has its binding.
    assert_eq!(many.count("cuMemsetD8Async") - few.count("cuMemsetD8Async"), 2);
    assert_eq!(many.calls.len() - few.calls.len(), 2 * (2997 + 2));
}

fn a_queue_waits_for_another_only_where_they_would_race() {
    let waits = |how| play(&format!("two_queues {how}"), "").1.count("cuStreamSynchronize");
    let racing = ["writes_its_input", "reads_its_output", "zeroes_its_input", "before_an_event"];
    assert_eq!(racing.map(waits), [waits("both_read") + 1; 4]);
    assert_eq!(["writes_beside_it", "after_an_event"].map(waits), [waits("both_read"); 2]);
}

fn cust_shares_its_context_streams_and_memory() {
    play("cust 1", "gpus=2");
}

fn a_stub_hides_no_driver() {
    assert_eq!([play("open 0", "").0, play("has_driver", "").0], ["Ok(())", "true"]);
    assert_eq!(play_on(&StandIn::absent().unwrap(), "has_driver", "").0, "false");
}

fn memory_that_runs_out_in_any_call_is_out_of_memory() {
    for call in ["cuDevicePrimaryCtxRetain", "cuModuleLoadDataEx", "cuLaunchKernel"] {
        let error = Error::OutOfMemory { name: call.into(), bytes: 0 };
        assert_eq!(error.to_string(), format!("out of device memory for `{call}`"));
        assert_eq!(play("work", &format!("fail={call} code=2")).0, failed(error));
    }
}

fn fatal_codes_end_all_work_and_others_do_not() {
    for (code, words, is_fatal) in [
        (226, "nvidia-smi", true),
        (810, "MPS", true),
        (911, "outside CUDA", true),
        (221, "libnvidia-ptxjitcompiler", false),
        (4711, "CUDA error 4711", false),
    ] {
        let (printed, _) = play("twice", &format!("fail=cuModuleLoadDataEx code={code}"));
        let (first, later) = printed.split_once('\n').unwrap();
        assert_has(first, &["Err(Driver", &format!("code: {code}"), words]);
        assert_eq!(later, if is_fatal { first } else { "Ok(())" });
    }
}

fn free_memory_is_no_ceiling_where_it_is_the_hosts() {
    assert_eq!(play("free_bytes", "").0, "Some(536870912)");
    assert_eq!(play("free_bytes", "integrated=1").0, "None");
}

fn fresh_ptx_and_that_of_the_release_load() {
    assert_eq!(play("good_kernels", "").0, "[Ok(()), Ok(())]");
}

fn frames_overlap_with_no_fence_and_no_growth() {
    let [(_, few), (printed, many)] = ["frames 20", "frames 200"].map(|name| play(name, ""));
    assert_eq!(printed, "Ok(())");
    for function in ["cuStreamSynchronize", "cuMemHostAlloc"] {
        assert_eq!(many.count(function), few.count(function), "{function}");
    }
}

/// Any call between the two could meet another GPU's fault, and return with the copy in flight.
fn a_copy_of_borrowed_bytes_is_waited_for_at_once() {
    let (_, log) = play("work", "");
    let after_copies = log.calls.windows(2).filter(|pair| pair[0].starts_with("cuMemcpy"));
    assert_eq!(after_copies.map(|pair| &*pair[1]).collect::<Vec<_>>(), ["cuStreamSynchronize"; 3]);
}

fn a_fence_waits_even_after_another_gpus_fault() {
    let (printed, log) = play_on(&StandIn::new().unwrap(), "fault_elsewhere", "gpus=2 trap=COPY");
    assert_has(&printed, &["Err(KernelFault { kernel: \"COPY\""]);
    let fence = ["cuCtxSetCurrent", "cuStreamSynchronize"];
    assert_eq!(log.calls[log.calls.len() - 4..], [fence, fence].concat());
}

/// Fails each call of some work in turn with a code, and hands over the function that failed, what
/// was printed, and the number of leaks.
fn fail_each_call(code: u32, judge: impl Fn(&str, &str, usize) -> bool) {
    ["work", "overlapped_work"].into_iter().for_each(|work| fail_each_call_of(work, code, &judge));
}

fn fail_each_call_of(work: &str, code: u32, judge: impl Fn(&str, &str, usize) -> bool) {
    let stand_in = StandIn::new().unwrap();
    let (printed, clean) = play_on(&stand_in, work, "");
    assert_eq!((&*printed, clean.leaks), ("Ok(())", 0));
    let fail = |call: &str| play_on(&stand_in, work, &format!("fail={call} code={code}"));
    let check = |function: &str, printed: &str, leaks: usize| {
        assert!(judge(function, printed, leaks), "{function}: {printed}, with {leaks} leaks");
    };
    let mut untried: BTreeSet<_> = clean.calls.iter().collect();
    for index in 0..clean.calls.len() {
        let (printed, log) = fail(&(index + 1).to_string());
        check(&log.calls[index], &printed, log.leaks);
        untried.remove(&log.calls[index]);
    }
    // Threads compile the kernels, so the numbers may all have missed one of their functions.
    for function in untried {
        let (printed, log) = fail(function);
        check(function, &printed, log.leaks);
    }
}

/// Whether nobody waits to hear that a call to this function failed.
fn may_go_unreported(function: &str) -> bool {
    let parts = ["Free", "Destroy", "Unload", "Release", "cuMemGetInfo"];
    parts.iter().any(|part| function.contains(part))
}

fn other_cuda_code_shares_the_context_and_a_stream() {
    play("foreign_work", "");
}

fn any_call_may_fail() {
    fail_each_call(999, |function, printed, leaks| {
        let call = printed.strip_prefix("Err(Driver { call: \"").and_then(|s| s.split('"').next());
        match call {
            Some(call) => function.starts_with(call) && printed.contains("code: 999") && leaks == 0,
            // What cannot be released in its own context is left to go with that context.
            None if function == "cuCtxSetCurrent" => printed == "Ok(())" && leaks <= 1,
            None => printed == "Ok(())" && may_go_unreported(function) && leaks == 0,
        }
    });
}

fn any_call_may_report_a_fault() {
    fail_each_call(719, |function, printed, leaks| {
        let is_bind = function == "cuCtxSetCurrent";
        let is_typed = printed.starts_with("Err(Driver") || printed.starts_with("Err(KernelFault");
        let is_reported = is_typed && printed.contains("CUDA error 7");
        let is_excused = printed == "Ok(())" && (is_bind || may_go_unreported(function));
        (is_reported || is_excused) && leaks <= usize::from(is_bind)
    });
}

fn two_devices_and_several_threads_bind_the_right_context() {
    let (printed, log) = play("two_devices", "gpus=2");
    assert_eq!((&*printed, log.count("cuLaunchKernel")), ("Ok(())", 4 * 6 * 3));
}

fn every_call_after_a_fault_gives_the_first_cause() {
    let (printed, _) = play("fault", "trap=COPY");
    let results: Vec<_> = printed.lines().collect();
    assert_has(results[0], &["Err(KernelFault { kernel: \"COPY\"", "CUDA error 719"]);
    assert!(!results[0].contains("FOLD") && !results[0].contains("VISIT"), "{}", results[0]);
    assert_eq!(results, [results[0]; 7]);
}
