//! Markdown tables, printed a row at a time.

pub fn start(title: &str, columns: &[&str]) {
    println!("\n## {title}\n\n| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}

pub fn row(label: &str, values: &[f64]) {
    let cells: Vec<String> = values.iter().map(|&value| three_digits(value)).collect();
    println!("| {label} | {} |", cells.join(" | "));
}

fn three_digits(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{value:.decimals$}")
}
