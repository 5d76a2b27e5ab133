//! What `--dry-run` prints.

use indicatif::BinaryBytes;
use kiln::{DevicePlan, Result};
use serde_json::{Value, json};

use crate::terminal::print;

pub fn show(plans: &[DevicePlan], as_json: bool) -> Result<()> {
    if as_json {
        return print(format_args!("{:#}", json(plans)));
    }
    print(plans.iter().map(table).collect::<Vec<_>>().join("\n\n"))
}

/// As in a job's figures, the bytes at the top are the most of any one device.
pub fn json(plans: &[DevicePlan]) -> Value {
    let device = |DevicePlan { device, mode, plan, .. }: &DevicePlan| {
        json!({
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
            "planned_bytes": plan.bytes(),
            "tile_pixels": plan.tile_items,
            "tiles": plan.tile_count(),
        })
    };
    json!({
        "planned_bytes": plans.iter().map(|device| device.plan.bytes()).max(),
        "tiles": plans.iter().map(|device| device.plan.tile_count()).max(),
        "devices": plans.iter().map(device).collect::<Vec<_>>(),
    })
}

fn table(DevicePlan { device, mode, plan, .. }: &DevicePlan) -> String {
    let row = |name: &str, bytes: u64, note: String| {
        let size = BinaryBytes(bytes).to_string();
        format!("  {name:8}{bytes:>14}{size:>13}  {note}").trim_end().to_owned()
    };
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
    rows.extend(plan.budget.bytes.map(|bytes| row("budget", bytes, String::new())));
    if plan.budget.reserve > 0 {
        rows.push(row("reserve", plan.budget.reserve, "of that, for the driver".into()));
    }
    rows.join("\n")
}
