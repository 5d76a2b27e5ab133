//! Load balancing: shares what is left of a job among devices by their speed. These are pure functions.

use device_api::Progress;

use super::range::WorkRange;

/// A device under half as fast as the fastest is taken to be slower still, by this factor. It then
/// finishes first, so that an error in its measured speed does not keep the fastest waiting.
const CAUTION: f64 = 0.8;

/// A round is measured for this long before its speeds are believed: launches start small.
const SETTLING_SECONDS: f64 = 0.25;

/// Stopping the devices and rebalancing costs less than this.
const REBALANCE_SECONDS: f64 = 0.1;

/// A slow device's speed is measured on few items, so giving it more work may only cost two more
/// stops. That is risked only if this much time is left, so the loss is at most 2.5%.
const LONG_SECONDS: f64 = 80.0 * REBALANCE_SECONDS;

/// The ranges of each device, given those of each layer. Every layer is shared alike, since a sample
/// of one may cost far more than a sample of another. Each device gets `least` samples of a layer
/// or more, while they last.
pub(super) fn partition(
    pending: Vec<Vec<WorkRange>>,
    speeds: &[f64],
    least: u64,
) -> Vec<Vec<WorkRange>> {
    let fastest = (0..speeds.len()).rev().max_by(|&a, &b| speeds[a].total_cmp(&speeds[b]));
    let fastest = fastest.expect("a job has a device");
    let weight = |speed: f64| if speed < speeds[fastest] / 2.0 { CAUTION * speed } else { speed };
    let all: f64 = speeds.iter().copied().map(weight).sum();

    let mut shares = vec![Vec::new(); speeds.len()];
    for mut ranges in pending {
        let left: u64 = ranges.iter().map(WorkRange::left).sum();
        ranges.reverse();
        for device in (0..speeds.len()).filter(|&device| device != fastest) {
            let mut quota = ((left as f64 * weight(speeds[device]) / all) as u64).max(least);
            while let Some(range) = ranges.last_mut() {
                let samples = range.samples.len() as u64;
                let items = (quota / samples).max(u64::from(quota == least && least > 0));
                if items == 0 {
                    break;
                }
                let taken = range.take(items.min(u32::MAX.into()) as u32);
                quota = quota.saturating_sub(u64::from(taken.len()) * samples);
                shares[device].push(taken);
                ranges.pop_if(|range| range.len() == 0);
            }
        }
        shares[fastest].extend(ranges.into_iter().rev());
    }
    shares
}

/// A device's progress in a round, and the time that it took.
#[derive(Clone, Copy, Debug)]
pub(super) struct Throughput {
    pub(super) progress: Progress,
    /// From the start of the round until now, or until the device had done its share.
    pub(super) seconds: f64,
}

impl Throughput {
    /// Samples a second, if it has done any.
    pub(super) fn speed(&self) -> Option<f64> {
        (self.progress.done > 0).then(|| self.progress.done as f64 / self.seconds.max(1e-9))
    }

    fn left(&self) -> f64 {
        (self.progress.total - self.progress.done) as f64
    }
}

/// Whether a device is idle, and the job would end sooner if the rest were shared out again.
pub(super) fn is_unbalanced(rates: &[Throughput]) -> bool {
    let measured = || rates.iter().filter_map(|rate| Some((rate, rate.speed()?)));
    let idle: f64 = measured().filter(|(rate, _)| rate.left() == 0.0).map(|(_, speed)| speed).sum();
    let is_settled = rates.iter().any(|rate| rate.seconds >= SETTLING_SECONDS);
    let unchanged = measured().map(|(rate, speed)| rate.left() / speed).fold(0.0, f64::max);
    let (left, speed) =
        measured().fold((0.0, 0.0), |sum, (rate, speed)| (sum.0 + rate.left(), sum.1 + speed));
    let is_worth_it = idle >= speed / 5.0 || (idle > 0.0 && unchanged > LONG_SECONDS);
    is_worth_it && is_settled && unchanged - left / speed > REBALANCE_SECONDS
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shared(items: u32, speeds: &[f64], least: u64) -> Vec<u64> {
        let range = |items| WorkRange {
            layer: 0,
            items,
            samples: 0..10,
            ahead: 0,
            grain: 1,
            first_chunk: 0,
        };
        let pending = vec![vec![range(0..items / 3), range(items / 3..items)]];
        let shares = partition(pending, speeds, least);
        shares.iter().map(|share| share.iter().map(WorkRange::left).sum::<u64>() / 10).collect()
    }

    #[test]
    fn shares_follow_speed_and_a_slow_device_gets_less() {
        assert_eq!(shared(900, &[5.0], 1), [900]);
        assert_eq!(shared(900, &[2.0, 2.0, 2.0], 0), [300, 300, 300]);
        assert_eq!(shared(900, &[2.0, 4.0], 0), [300, 600]);
        assert_eq!(shared(1008, &[100.0, 1.0], 0), [1000, 8]);
    }

    #[test]
    fn a_very_slow_device_gets_one_item_to_be_measured_on_and_then_none() {
        assert_eq!(shared(900, &[1e6, 1.0], 1), [899, 1]);
        assert_eq!(shared(900, &[1e6, 1.0], 0), [900, 0]);
    }

    #[test]
    fn a_round_ends_early_only_where_that_gains_time() {
        let rate =
            |done, total, seconds| Throughput { progress: Progress::new(done, total), seconds };
        let idle_gpu = rate(1000, 1000, 1.0);
        let idle_cpu = rate(1, 1, 0.1);
        assert!(is_unbalanced(&[idle_gpu, rate(10, 20, 1.0)]));
        assert!(!is_unbalanced(&[idle_gpu, rate(100, 105, 1.0)]));
        assert!(!is_unbalanced(&[idle_cpu, rate(1000, 3000, 1.0)]));
        assert!(is_unbalanced(&[idle_cpu, rate(1000, 60_000, 1.0)]));
        let hasty_cpu = rate(10, 10, 0.1);
        let other_gpu = rate(500, 500, 1.0);
        assert!(!is_unbalanced(&[hasty_cpu, rate(1000, 4000, 1.0)]));
        assert!(is_unbalanced(&[other_gpu, rate(1000, 4000, 1.0)]));
        assert!(!is_unbalanced(&[rate(1, 1, 0.1), rate(1, 1000, 0.1)]));
        assert!(!is_unbalanced(&[rate(900, 1000, 1.0), rate(1, 1000, 1.0)]));
    }
}
