//! The cases that every [`Device`] must pass.
//!
//! Each compares a device with a plain loop on the host, and panics at a difference. Their kernels
//! are built in, so a program that runs them needs no files. A new backend calls [`run_all`], or
//! makes a test of each of the [`CASES`]:
//!
//! ```
//! let device = device_cpu::CpuDevice::new(Some(2))?;
//! for case in device_conformance::CASES.iter().filter(|case| case.name.starts_with("memory::")) {
//!     (case.run)(&device);
//! }
//! # Ok::<(), device_api::Error>(())
//! ```
#![deny(unsafe_code)]

mod arguments;
mod eval;
mod events;
mod floats;
mod launch;
mod maths;
mod memory;
mod queues;
mod render;
mod slices;
mod spans;
mod support;
mod toolbox;
mod toy;

use std::panic::{AssertUnwindSafe, catch_unwind};

use device_api::Device;

#[doc(hidden)]
pub use spans::launch_seconds;

/// One rule of the device layer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Case {
    /// Its group and what it shows, as in `queues::all_threads_append`.
    pub name: &'static str,
    /// Panics if a device breaks the rule. Nothing else may use the device meanwhile.
    pub run: fn(&dyn Device),
    /// Whether it makes a kernel fault, after which the process cannot use a GPU again.
    pub faults: bool,
}

/// Runs every case, and returns the names of those that failed. The last makes a kernel fault.
#[must_use]
pub fn run_all(device: &dyn Device) -> Vec<&'static str> {
    let fails = |case: &&Case| catch_unwind(AssertUnwindSafe(|| (case.run)(device))).is_err();
    CASES.iter().filter(fails).map(|case| case.name).collect()
}

macro_rules! case {
    ($group:ident::$name:ident) => {
        Case {
            name: concat!(stringify!($group), "::", stringify!($name)),
            run: $group::$name,
            faults: false,
        }
    };
}

/// All the cases, with those that fault last.
pub const CASES: &[Case] = &[
    case!(memory::is_zeroed_and_aligned),
    case!(memory::statistics_follow_the_live_buffers),
    case!(memory::on_the_host_works_alike_and_is_not_counted),
    case!(memory::too_much_is_an_error_that_names_the_buffer),
    case!(memory::copies_touch_their_region_alone),
    case!(memory::bad_copies_are_refused),
    case!(memory::a_queue_keeps_its_work_alive),
    case!(arguments::of_every_alignment_arrive_intact),
    case!(arguments::wide_records_arrive_intact),
    case!(arguments::of_another_device_are_refused),
    case!(arguments::that_were_freed_are_refused),
    case!(arguments::that_alias_are_refused),
    case!(arguments::that_were_forged_are_checked),
    case!(arguments::sizes_out_of_range_are_refused),
    case!(arguments::a_kernel_outside_the_set_is_refused),
    case!(slices::reach_their_own_elements_alone),
    case!(slices::keep_their_buffer_alive_and_take_no_memory),
    case!(slices::alias_only_where_they_overlap),
    case!(slices::queues_take_turns_where_they_overlap),
    case!(slices::are_copied_in_order),
    case!(slices::bad_copies_are_refused),
    case!(slices::foreign_memory_is_used_in_place_or_refused),
    case!(events::copies_that_do_not_wait_keep_their_place),
    case!(events::bad_copies_that_do_not_wait_are_refused),
    case!(events::order_two_queues),
    case!(events::can_be_polled_and_free_what_came_before),
    case!(events::time_the_work_between_them),
    case!(events::of_another_device_can_be_waited_for),
    case!(launch::each_index_runs_once),
    case!(launch::a_counter_gives_the_size),
    case!(launch::a_queue_works_in_order),
    case!(launch::queues_take_turns_on_a_buffer),
    case!(launch::threads_share_a_device),
    case!(launch::a_warp_votes_with_idle_lanes),
    case!(launch::drive_finishes_uneven_work_once),
    case!(launch::drive_starts_afresh_at_each_of_many_launches),
    case!(launch::each_span_gets_a_time),
    case!(maths::ordinary_numbers_give_the_hosts_bits),
    case!(maths::any_bits_give_the_hosts_bits),
    case!(maths::zeros_subnormals_and_infinities_give_the_hosts_bits),
    case!(floats::of_f32_give_the_hosts_bits),
    case!(floats::of_f64_give_the_hosts_bits),
    case!(toolbox::a_block_shares_zeroed_memory_across_barriers),
    case!(toolbox::a_block_loops_on_what_its_threads_found),
    case!(toolbox::atomics_of_each_integer_lose_no_update),
    case!(toolbox::a_wide_counter_hands_out_each_number_once),
    case!(toolbox::splats_sum_exactly_in_any_order),
    case!(toolbox::a_texture_filters_and_wraps),
    case!(toolbox::a_warp_may_vote_in_divergent_code),
    case!(toolbox::a_race_gives_a_word_that_was_written),
    case!(queues::no_thread_appends),
    case!(queues::all_threads_append),
    case!(queues::some_threads_append_to_several),
    case!(queues::the_most_queues_fill_exactly),
    case!(queues::a_full_queue_is_no_error),
    case!(queues::one_more_than_full_is_an_error_and_spares_the_next_queue),
    case!(queues::a_thread_learns_the_position_of_its_item),
    case!(queues::reading_keeps_an_item_and_taking_clears_it),
    case!(queues::any_targets_give_the_same_sets),
    case!(eval::a_range_may_start_above_zero),
    case!(eval::an_empty_range_launches_nothing),
    case!(eval::a_range_may_be_a_chunk_and_one_more_or_less),
    case!(eval::any_chunk_gives_each_sample_once_and_in_order),
    case!(eval::later_samples_continue_the_sums),
    case!(eval::progress_rises_to_the_exact_total_and_is_throttled),
    case!(eval::a_cancel_beforehand_launches_nothing),
    case!(eval::a_cancelled_job_resumes_with_any_chunk),
    case!(eval::bad_jobs_are_refused),
    case!(render::a_fresh_render_overwrites_a_dirty_film),
    case!(render::a_fresh_render_may_start_above_sample_zero),
    case!(render::wide_strides_leave_the_gaps_untouched),
    case!(render::an_offset_may_be_negative),
    case!(render::an_empty_tile_touches_nothing),
    case!(render::any_tile_gets_its_own_pixels_alone),
    case!(render::a_tile_outside_its_film_is_refused),
    case!(render::both_modes_agree_for_any_pool_slots_and_chunk),
    case!(render::a_large_job_allocates_nothing_and_counts_dropped_samples),
    case!(render::later_samples_add_to_the_film),
    case!(render::a_cancelled_render_resumes_in_either_mode),
    case!(render::a_watch_sees_the_picture_so_far),
    case!(render::shader_eval_traces_paths_for_a_range),
    case!(render::a_workspace_takes_the_bytes_that_it_planned),
    case!(render::a_pass_converts_to_bytes_halves_and_floats),
    Case { faults: true, ..case!(launch::a_panic_names_its_kernel) },
];
