//! The benchmarks run to their end. No time is judged here.

use std::process::Command;

#[test]
fn every_table_has_rows_of_positive_figures() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_benchmarks"));
    let output = command.args(["--smoke", "--device", "cpu"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let tables: Vec<&str> = text.split("\n## ").skip(1).collect();
    assert_eq!(tables.len(), 11, "{text}");
    for table in tables {
        let cells = table.lines().skip(4).flat_map(|row| row.split_terminator('|').skip(2));
        let figures: Vec<f64> = cells.map(|cell| cell.trim().parse().unwrap()).collect();
        assert!(figures.len() >= 2, "{table}");
        assert!(figures.iter().all(|figure| figure.is_finite() && *figure > 0.0), "{table}");
    }
}
