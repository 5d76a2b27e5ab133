//! Finds the float operations of `core` that give other bits on a GPU.
//!
//! Their PTX is made of exactly rounded instructions, like any other, so this reads LLVM's IR.

use std::collections::HashMap;

const REMAINDER: &str = "its `%` of floats is not exact on a GPU; use kernel_std::math::rem";
const MIN_MAX: &str = "its `min` or `max` of floats may give a zero of another sign than on a CPU; \
    use those of kernel_std::math, or accept that with `allow-min-max = true` under [package.metadata.kiln]";

/// The first fault of each function that has one, by its symbol in the PTX.
pub(crate) fn faults(ir: &str, allow_min_max: bool) -> HashMap<String, &'static str> {
    let mut faults = HashMap::new();
    let mut function = "";
    for line in ir.lines() {
        if let Some((_, rest)) = line.strip_prefix("define ").and_then(|it| it.split_once('@')) {
            function = rest.split('(').next().unwrap_or(rest).trim_matches('"');
        } else if line.starts_with(' ') {
            let min_max = || (!allow_min_max && may_pick_either_zero(line)).then_some(MIN_MAX);
            if let Some(fault) = line.contains("= frem ").then_some(REMAINDER).or_else(min_max) {
                // That is how LLVM spells a dot in PTX.
                faults.entry(function.replace('.', "_$_")).or_insert(fault);
            }
        }
    }
    faults
}

/// Whether an instruction is a minimum or maximum in which zeros of both signs may meet. A GPU orders
/// them. x86 keeps one operand, which is the constant if there is one.
fn may_pick_either_zero(line: &str) -> bool {
    let Some((name, operands)) = line.split_once("@llvm.").and_then(|it| it.1.split_once('('))
    else {
        return false;
    };
    let losing_zero = match name.split('.').next() {
        Some("minnum" | "minimumnum") => "0.000000e+00",
        Some("maxnum" | "maximumnum") => "-0.000000e+00",
        _ => return false,
    };
    let mut values = operands.split([',', ')']).take(2).filter_map(|it| it.rsplit(' ').next());
    let is_constant = |value: &str| value.starts_with(|c: char| c == '-' || c.is_ascii_digit());
    !values.any(|value| is_constant(value) && value != losing_zero)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault(instruction: &str, allow_min_max: bool) -> Option<&'static str> {
        let ir = format!(
            "define void @clean() {{\n}}\ndefine internal float @\"f..g\"(float %a) {{\n  %r = {instruction}\n}}\n\
             declare float @llvm.minnum.f32(float, float)"
        );
        let mut faults = faults(&ir, allow_min_max);
        let fault = faults.remove("f_$__$_g");
        assert!(faults.is_empty());
        fault
    }

    #[test]
    fn a_remainder_is_always_refused() {
        assert_eq!(fault("frem double %a, 1.000000e+00", true), Some(REMAINDER));
        assert_eq!(fault("urem i32 %a, 3", false), None);
    }

    #[test]
    fn min_and_max_pass_only_where_every_device_picks_the_same_zero() {
        for (name, second, passes) in [
            ("minnum", "%b", false),
            ("maximumnum", "%b", false),
            ("minnum", "0.000000e+00", false),
            ("maxnum", "-0.000000e+00", false),
            ("maxnum", "0.000000e+00", true),
            ("minnum", "-0.000000e+00", true),
            ("minnum", "0x3FB99999A0000000", true),
        ] {
            let call = format!("tail call float @llvm.{name}.f32(float %a, float {second}) #3");
            assert_eq!(fault(&call, false), (!passes).then_some(MIN_MAX), "{call}");
            assert_eq!(fault(&call, true), None);
        }
    }
}
