//! What `--dry-run` prints.

use indicatif::BinaryBytes;
use kiln::{DevicePlan, HostPlan, MemoryPlan, Result};
use serde_json::{Value, json};

use crate::terminal::print;

pub fn show(plan: &MemoryPlan, as_json: bool) -> Result<()> {
    if as_json {
        return print(format_args!("{:#}", json(plan)));
    }
    let tables = plan.devices.iter().map(table).chain([host_table(&plan.host)]);
    print(tables.collect::<Vec<_>>().join("\n\n"))
}

/// As in a job's figures, the bytes at the top are the most of any one device.
pub fn json(MemoryPlan { devices: plans, host, .. }: &MemoryPlan) -> Value {
    let device = |all @ DevicePlan { device, mode, plan, on_host, .. }: &DevicePlan| {
        json!({
            "on_host": on_host,
            "device": device.id,
            "device_name": device.name,
            "kernel": mode.to_string(),
            "budget_bytes": plan.budget.bytes,
            "reserve_bytes": plan.budget.reserve,
            "fixed_bytes": plan.fixed_bytes,
            "scene_bytes": plan.scene_bytes,
            "tile_bytes": plan.tile_bytes,
            "bytes_per_path": plan.bytes_per_path,
            "paths": plan.paths,
            "denoising_bytes": all.denoising_bytes,
            "planned_bytes": all.peak_bytes(),
            "tile_pixels": plan.tile_items,
            "tiles": plan.tile_count(),
        })
    };
    json!({
        "planned_bytes": plans.iter().map(DevicePlan::peak_bytes).max(),
        "tiles": plans.iter().map(|device| device.plan.tile_count()).max(),
        "devices": plans.iter().map(device).collect::<Vec<_>>(),
        "host": host,
    })
}

fn table(DevicePlan { device, mode, plan, on_host, denoising_bytes, .. }: &DevicePlan) -> String {
    let tiles = plan.tile_count();
    let pool = plan.bytes_per_path * u64::from(plan.paths);
    let plural = if tiles == 1 { "" } else { "s" };
    let mut rows = vec![
        format!("{} ({}), {mode} mode", device.id, device.name),
        row("fixed", plan.fixed_bytes, String::new()),
        row("scene", plan.scene_bytes, String::new()),
        row("tile", plan.tile_bytes, format!("{tiles} tile{plural} of {} pixels", plan.tile_items)),
        row("paths", pool, format!("{} paths of {} bytes", plan.paths, plan.bytes_per_path)),
        row("total", plan.bytes(), String::new()),
    ];
    if *denoising_bytes > 0 {
        rows.push(row("denoise", *denoising_bytes, "after tracing, in place of that".into()));
    }
    rows.extend(plan.budget.bytes.map(|bytes| row("budget", bytes, String::new())));
    if plan.budget.reserve > 0 {
        rows.push(row("reserve", plan.budget.reserve, "of that, for the driver".into()));
    }
    rows.extend(on_host.iter().map(|it| row("on host", it.bytes, it.name.clone())));
    rows.join("\n")
}

fn host_table(plan: &HostPlan) -> String {
    let parts = [
        ("scene", plan.scene_bytes, "with its BVHs and the program, as measured"),
        ("layout", plan.layout_bytes, ""),
        ("sums", plan.sums_bytes, ""),
        ("cpu", plan.device_bytes, "while tracing"),
        ("spilled", plan.spilled_bytes, "while tracing"),
        ("staging", plan.staging_bytes, "while tracing"),
        ("finish", plan.finishing_bytes, "after tracing"),
        ("write", plan.encoding_bytes, "beside the pictures"),
        ("peak", plan.peak_bytes, ""),
    ];
    let budget = plan.budget_bytes.zip(plan.budget_source).map(|(bytes, it)| ("budget", bytes, it));
    let rows = parts.into_iter().filter(|&(_, bytes, _)| bytes > 0).chain(budget);
    let rows = rows.map(|(name, bytes, note)| row(name, bytes, note.into()));
    ["host".into()].into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}

fn row(name: &str, bytes: u64, note: String) -> String {
    let size = BinaryBytes(bytes).to_string();
    format!("  {name:8}{bytes:>14}{size:>13}  {note}").trim_end().to_owned()
}
