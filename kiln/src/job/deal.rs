//! Shares what is left of a job among devices by their speed. These are pure functions.

use device_api::Progress;

use super::tally::Piece;

/// A device under half as fast as the fastest gets this much of its due. It then ends first, so an
/// error in its speed wastes its own time and not the fastest's.
const CAUTION: f64 = 0.8;

/// A round is measured for this long before its speeds are believed: launches start small.
const SETTLING_SECONDS: f64 = 0.25;

/// Stopping the devices and dealing again costs less than this.
const DEAL_SECONDS: f64 = 0.1;

/// A slow device's speed is known from few items, so giving it more may cost two deals and gain
/// nothing. That is risked only with this much time left, of which it is then a fortieth.
const LONG_SECONDS: f64 = 80.0 * DEAL_SECONDS;

/// The pieces of each device, given those of each layer. Every layer is shared alike, since a sample
/// of one may cost far more than a sample of another. Each device gets `least` samples of a layer
/// or more, while they last.
pub(super) fn deal(pending: Vec<Vec<Piece>>, speeds: &[f64], least: u64) -> Vec<Vec<Piece>> {
    let fastest = (0..speeds.len()).rev().max_by(|&a, &b| speeds[a].total_cmp(&speeds[b]));
    let fastest = fastest.expect("a job has a device");
    let weight = |speed: f64| if speed < speeds[fastest] / 2.0 { CAUTION * speed } else { speed };
    let all: f64 = speeds.iter().copied().map(weight).sum();

    let mut hands = vec![Vec::new(); speeds.len()];
    for mut pieces in pending {
        let left: u64 = pieces.iter().map(Piece::left).sum();
        pieces.reverse();
        for device in (0..speeds.len()).filter(|&device| device != fastest) {
            let mut due = ((left as f64 * weight(speeds[device]) / all) as u64).max(least);
            while let Some(piece) = pieces.last_mut() {
                let samples = piece.samples.len() as u64;
                let items = (due / samples).max(u64::from(due == least && least > 0));
                if items == 0 {
                    break;
                }
                let taken = piece.take(items.min(u32::MAX.into()) as u32);
                due = due.saturating_sub(u64::from(taken.len()) * samples);
                hands[device].push(taken);
                pieces.pop_if(|piece| piece.len() == 0);
            }
        }
        hands[fastest].extend(pieces.into_iter().rev());
    }
    hands
}

/// How a device has fared in a round.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pace {
    pub(super) progress: Progress,
    /// Until now, or until it had done its hand.
    pub(super) seconds: f64,
}

impl Pace {
    /// Samples a second, if it has done any.
    pub(super) fn speed(&self) -> Option<f64> {
        (self.progress.done > 0).then(|| self.progress.done as f64 / self.seconds.max(1e-9))
    }

    fn left(&self) -> f64 {
        (self.progress.total - self.progress.done) as f64
    }
}

/// Whether a device is idle, and the job would end sooner if all stopped and were dealt anew.
pub(super) fn is_lopsided(paces: &[Pace]) -> bool {
    let measured = || paces.iter().filter_map(|pace| Some((pace, pace.speed()?)));
    let idle: f64 = measured().filter(|(pace, _)| pace.left() == 0.0).map(|(_, speed)| speed).sum();
    let is_settled = paces.iter().any(|pace| pace.seconds >= SETTLING_SECONDS);
    let as_dealt = measured().map(|(pace, speed)| pace.left() / speed).fold(0.0, f64::max);
    let (left, speed) =
        measured().fold((0.0, 0.0), |sum, (pace, speed)| (sum.0 + pace.left(), sum.1 + speed));
    let is_worth_it = idle >= speed / 5.0 || (idle > 0.0 && as_dealt > LONG_SECONDS);
    is_worth_it && is_settled && as_dealt - left / speed > DEAL_SECONDS
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dealt(items: u32, speeds: &[f64], least: u64) -> Vec<u64> {
        let piece = |items| Piece { layer: 0, items, samples: 0..10, ahead: 0 };
        let pending = vec![vec![piece(0..items / 3), piece(items / 3..items)]];
        let hands = deal(pending, speeds, least);
        hands.iter().map(|hand| hand.iter().map(Piece::left).sum::<u64>() / 10).collect()
    }

    #[test]
    fn shares_follow_speed_and_a_slow_device_gets_less() {
        assert_eq!(dealt(900, &[5.0], 1), [900]);
        assert_eq!(dealt(900, &[2.0, 2.0, 2.0], 0), [300, 300, 300]);
        assert_eq!(dealt(900, &[2.0, 4.0], 0), [300, 600]);
        assert_eq!(dealt(1008, &[100.0, 1.0], 0), [1000, 8]);
    }

    #[test]
    fn a_very_slow_device_gets_one_item_to_be_measured_on_and_then_none() {
        assert_eq!(dealt(900, &[1e6, 1.0], 1), [899, 1]);
        assert_eq!(dealt(900, &[1e6, 1.0], 0), [900, 0]);
    }

    #[test]
    fn a_round_ends_early_only_where_that_gains_time() {
        let pace = |done, total, seconds| Pace { progress: Progress::new(done, total), seconds };
        let (idle_gpu, idle_cpu) = (pace(1000, 1000, 1.0), pace(1, 1, 0.1));
        assert!(is_lopsided(&[idle_gpu, pace(10, 20, 1.0)]));
        assert!(!is_lopsided(&[idle_gpu, pace(100, 105, 1.0)]));
        assert!(!is_lopsided(&[idle_cpu, pace(1000, 3000, 1.0)]));
        assert!(is_lopsided(&[idle_cpu, pace(1000, 60_000, 1.0)]));
        let (hasty_cpu, other_gpu) = (pace(10, 10, 0.1), pace(500, 500, 1.0));
        assert!(!is_lopsided(&[hasty_cpu, pace(1000, 4000, 1.0)]));
        assert!(is_lopsided(&[other_gpu, pace(1000, 4000, 1.0)]));
        assert!(!is_lopsided(&[pace(1, 1, 0.1), pace(1, 1000, 0.1)]));
        assert!(!is_lopsided(&[pace(900, 1000, 1.0), pace(1, 1000, 1.0)]));
    }
}
