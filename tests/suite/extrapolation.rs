//! Extrapolation on made-up averages whose limit is known.

use qbias::{
    EstimateError, Extrapolated, Extrapolation, Samples, StepSizes, WarningKind, extrapolate,
    extrapolate_with_warnings,
};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::common::{WITHIN_ERRORS, assert_close, has};

const LIMIT: f64 = 5.0;

/// Two replicas, `spread` on either side of the limit plus the bias, in opposite directions at
/// neighbouring levels.
fn samples(alphas: &[f64], bias: impl Fn(f64) -> f64, spread: f64) -> Samples {
    let replica = |side: f64| {
        let level = |(i, &alpha): (usize, &f64)| {
            vec![LIMIT + bias(alpha) + side * spread * (-1f64).powi(i as i32)]
        };
        alphas.iter().enumerate().map(level).collect()
    };
    Samples::new(StepSizes::new(alphas).unwrap(), vec![replica(1.0), replica(-1.0)]).unwrap()
}

fn covers(estimate: &Extrapolated, i: usize) -> bool {
    (estimate.lower[i].unwrap()..=estimate.upper[i].unwrap()).contains(&LIMIT)
}

#[test]
fn any_exponents_are_removed_at_any_step_sizes() {
    let samples =
        samples(&[0.013, 0.05, 0.31, 0.9], |a| 2.0 * a.sqrt() - 7.0 * a + a.powf(2.5), 0.0);
    let estimate = extrapolate(&samples, &"2.5, 0.5,1".parse().unwrap()).unwrap();
    assert_eq!(estimate.exponents, [0.5, 1.0, 2.5]);
    assert_close(&estimate.mean, &[LIMIT], 1e-13, "limit");
}

#[test]
fn auto_finds_the_leading_power_at_any_spacing() {
    for alphas in [[0.05, 0.1, 0.2], [0.01, 0.07, 0.1]] {
        for (power, chosen) in [
            (0.2, Some(1.0)),
            (0.45, Some(0.5)),
            (0.65, Some(0.5)),
            (0.8, Some(1.0)),
            (1.4, Some(1.5)),
            (2.0, Some(2.0)),
            (3.0, None),
        ] {
            let estimate =
                extrapolate(&samples(&alphas, |a| a.powf(power), 0.0), &Extrapolation::Auto)
                    .unwrap();
            assert_eq!(estimate.exponents.first().copied(), chosen, "α^{power} at {alphas:?}");
        }
    }
}

#[test]
fn auto_removes_a_second_power_only_if_it_stands_out_of_the_noise() {
    let with = |spread: f64| {
        extrapolate(&samples(&[0.05, 0.1, 0.2], |a| a + a * a / 2.0, spread), &Extrapolation::Auto)
            .unwrap()
    };
    assert_eq!((with(1e-5).exponents, with(1e-3).exponents), (vec![1.0, 2.0], vec![1.0]));
    assert_close(&with(1e-5).mean, &[LIMIT], 1e-13, "limit");
}

#[test]
fn gaps_that_do_not_pass_for_a_tie_get_an_interval_that_holds_or_none() {
    // A linear term, and E[max] of two values whose difference is N(gap, α), by the midpoint rule.
    let lift = |gap: f64, alpha: f64| {
        let at = |z: f64| {
            (alpha.sqrt() * z - gap).max(0.0) * (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt()
        };
        (0..800).map(|i| at((f64::from(i) + 0.5) / 100.0) / 100.0).sum::<f64>()
    };
    let with_gap = |gap: f64| {
        extrapolate(
            &samples(&[0.05, 0.1, 0.2, 0.4], |a| 0.1 * a + lift(gap, a), 0.0),
            &Extrapolation::Auto,
        )
        .unwrap()
    };
    assert!(covers(&with_gap(0.0), 0));
    // A gap well inside the noise only shifts a tie's bias by a constant, which no differences can show.
    // `run` warns of those that pass for a tie.
    let others: Vec<Extrapolated> = (1..=100)
        .map(|i| with_gap(f64::from(i) / 50.0))
        .filter(|estimate| estimate.exponents.first() != Some(&0.5))
        .collect();
    let given: Vec<&Extrapolated> =
        others.iter().filter(|estimate| estimate.lower[0].is_some()).collect();
    let covered = given.iter().filter(|estimate| covers(estimate, 0)).count();
    assert!(100 * covered >= 95 * given.len(), "{covered} of {}", given.len());
    // Five deviations of the noise leave only the linear term, so intervals must not simply be withheld, or be wide.
    let wide = with_gap(5.0 * 0.4_f64.sqrt());
    assert!(covers(&wide, 0) && wide.upper[0].unwrap() - LIMIT < 0.1 * 0.05, "{wide:?}");
}

#[test]
fn auto_distrusts_a_square_root_that_is_not_clean() {
    let exponents =
        |samples: &Samples| extrapolate(samples, &Extrapolation::Auto).unwrap().exponents;
    let levelling_off = samples(&[0.025, 0.05, 0.1, 0.2], |a| a.min(0.11).sqrt(), 0.0);
    assert_eq!(exponents(&levelling_off)[0], 1.0);
    // The differences are (1, 0) and (√2, 1): the right ratio, but not parallel.
    let bent = vec![vec![vec![0.0, 0.0], vec![1.0, 0.0], vec![1.0 + 2f64.sqrt(), 1.0]]];
    assert_eq!(
        exponents(&Samples::new(StepSizes::new([0.05, 0.1, 0.2]).unwrap(), bent).unwrap())[0],
        1.0
    );
}

#[test]
fn auto_keeps_the_plain_average_when_the_data_show_no_trend() {
    let alphas = [0.05, 0.1, 0.2];
    let within_noise = samples(&alphas, |a| a, 0.1);
    let turning = samples(&alphas, |a| a * (0.2 - a), 0.0);
    // The differences are exact, but the noise that all step sizes share dwarfs the bias.
    let shared = [1.0, -1.0].map(|side| alphas.map(|alpha| vec![LIMIT + alpha + side]).to_vec());
    let nothing_to_gain = Samples::new(StepSizes::new(alphas).unwrap(), shared.into()).unwrap();
    for samples in [within_noise, turning, nothing_to_gain, samples(&alphas, |_| 0.0, 0.0)] {
        let estimate = extrapolate(&samples, &Extrapolation::Auto).unwrap();
        assert!(estimate.exponents.is_empty());
        assert_eq!(estimate.mean, samples.levels()[0].mean);
    }
}

#[test]
fn the_remainder_covers_the_bias_that_is_left() {
    let curved = samples(&[0.05, 0.1, 0.2], |a| a + a * a / 2.0, 0.0);
    for how in ["1", "0.5,1", "none"] {
        let estimate = extrapolate(&curved, &how.parse().unwrap()).unwrap();
        assert!(
            (estimate.mean[0] - LIMIT).abs() > 1e-3 && covers(&estimate, 0),
            "{how}: {estimate:?}"
        );
    }
}

#[test]
fn only_a_clean_power_gets_intervals() {
    let has_interval = |alphas: &[f64], bias: fn(f64) -> f64| {
        let result =
            extrapolate_with_warnings(samples(alphas, bias, 1e-6), &Extrapolation::Auto).unwrap();
        let is_given = result.extrapolated.upper[0].is_some();
        assert_ne!(is_given, has(&result.warnings, WarningKind::NoInterval));
        is_given && covers(&result.extrapolated, 0)
    };
    let alphas = [0.05, 0.1, 0.2, 0.4];
    assert!(has_interval(&alphas, |a| a) && has_interval(&alphas, f64::sqrt));
    assert!(has_interval(&alphas, |a| a * a) && has_interval(&[0.01, 0.07, 0.1], |a| a));
    assert!(!has_interval(&alphas, |a| a.powf(0.2)) && !has_interval(&alphas, |a| a * (0.3 - a)));
    assert!(
        !has_interval(&alphas[..2], |a| a) && !has_interval(&[0.1, 0.11, 0.12], |a| a.powf(0.2))
    );
}

#[test]
fn a_coordinate_with_a_large_bias_does_not_widen_the_others() {
    let alphas = [0.05, 0.1, 0.2];
    let width = |other: f64| {
        let replica =
            |side: f64| alphas.map(|a| vec![a + side * 1e-3, other * (a + side * 1e-3)]).to_vec();
        let samples =
            Samples::new(StepSizes::new(alphas).unwrap(), vec![replica(1.0), replica(-1.0)]);
        let estimate = extrapolate(&samples.unwrap(), &Extrapolation::Auto).unwrap();
        estimate.upper[0].unwrap() - estimate.lower[0].unwrap()
    };
    assert_close(&[width(1000.0)], &[width(1.0)], 1e-6, "the width");
}

#[test]
fn intervals_cover_pure_noise_all_at_once_95_times_in_100() {
    // Noise that all levels share leaves no remainder, so the Student-t part stands alone.
    let trials = 4000;
    let coordinates = 10;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut share = 0.0;
    for _ in 0..trials {
        let mut replica = || {
            vec![
                (0..coordinates).map(|_| LIMIT + rng.sample::<f64, _>(StandardNormal)).collect();
                3
            ]
        };
        let averages = (0..4).map(|_| replica()).collect();
        let samples = Samples::new(StepSizes::new([0.05, 0.1, 0.2]).unwrap(), averages).unwrap();
        let estimate = extrapolate(&samples, &"1".parse().unwrap()).unwrap();
        share += f64::from((0..coordinates).all(|i| covers(&estimate, i))) / f64::from(trials);
    }
    assert!(
        (share - 0.95).abs() < WITHIN_ERRORS * (0.95 * 0.05 / f64::from(trials)).sqrt(),
        "{share}"
    );
}

#[test]
fn one_step_size_gives_no_interval() {
    let estimate = extrapolate(&samples(&[0.1], |a| a, 0.1), &Extrapolation::Auto).unwrap();
    assert!(estimate.stderr.is_some() && estimate.remainder == [None] && estimate.lower == [None]);
}

#[test]
fn bad_exponents_and_samples_are_errors() {
    let two = samples(&[0.1, 0.2], |a| a, 0.0);
    let with = |exponents: &[f64]| {
        extrapolate(&two, &Extrapolation::Exponents(exponents.to_vec())).unwrap_err()
    };
    assert_eq!(with(&[1.0, 2.0]), EstimateError::TooFewStepSizes { exponents: 2, levels: 2 });
    assert_eq!(with(&[1.0, 1.0]), EstimateError::RepeatedExponent(1.0));
    assert_eq!(with(&[0.0]), EstimateError::ExponentRange(0.0));
    for averages in [vec![], vec![vec![vec![1.0]]], vec![vec![vec![1.0], vec![f64::NAN]]]] {
        assert_eq!(
            Samples::new(two.step_sizes().clone(), averages),
            Err(EstimateError::MalformedSamples)
        );
    }
}
