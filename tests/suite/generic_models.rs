//! Users' own models: awkward ones, faulty ones, and those that can only be sampled.

use qbias::catalogue::{Coupled, Exponential};
use qbias::{
    Draws, Extrapolation, Mdp, Model, ModelError, Noise, Outcomes, Recursion, Scalar, Simulation,
    Status, StepSizes, TdModel, WarningKind, analyse, check_assumptions, flow, run_model, simulate,
};

use crate::common::{assert_close, assert_within_errors, kinds};

/// Scalar models on two or three chain states.
#[derive(Clone, Copy, Debug)]
enum Toy {
    /// A periodic chain, entered from a transient third state.
    Transient,
    /// θ − θ³: unstable at 0, stable at ±1.
    Bistable,
    /// −atan θ, on which Newton's method runs away from afar.
    Saturating,
    /// −5θ.
    Steep,
    /// The slope doubles at the root.
    Kinked,
    /// A probability jumps at the root.
    Jumping,
    Unstable,
    Rootless,
    TwoClasses,
    Leaky,
    BadIndex,
}

impl Model for Toy {
    fn dimension(&self) -> usize {
        1
    }

    fn states(&self) -> usize {
        if matches!(self, Toy::Transient) { 3 } else { 2 }
    }

    fn outcomes<T: Scalar>(&self, theta: &[T], x: usize, out: &mut Outcomes<T>) {
        let theta = theta[0];
        let towards = -theta + 2.0 * x as f64;
        for next in 0..2 {
            let (p, mean) = match self {
                Toy::Transient => (f64::from(next != x % 2), towards),
                Toy::Bistable => (0.5, theta - theta.powi(3)),
                Toy::Saturating => (0.5, -theta.atan()),
                Toy::Steep => (0.5, -theta * 5.0),
                Toy::Kinked => {
                    (0.5, towards - if theta.re() > 1.0 { theta - 1.0 } else { T::from(0.0) })
                }
                Toy::Jumping => (if theta.re() > 0.0 { [0.3, 0.7][next] } else { 0.5 }, -theta),
                Toy::Unstable => (0.5, -towards),
                Toy::Rootless => (0.5, theta * theta + 1.0),
                Toy::TwoClasses => (f64::from(next == x), towards),
                Toy::Leaky => (0.25, towards),
                Toy::BadIndex => (0.5, towards),
            };
            out.add(T::from(p), next).mean(usize::from(matches!(self, Toy::BadIndex)), mean);
        }
    }
}

fn simulation(alphas: &[f64], steps: u64) -> Simulation {
    Simulation::new(StepSizes::new(alphas).unwrap(), steps)
}

#[test]
fn a_transient_state_has_no_mass_and_a_poisson_solution() {
    let analysis = analyse(&Toy::Transient, &[0.0]).unwrap();
    assert_eq!(analysis.stationary_law.to_vec(), [0.5, 0.5, 0.0]);
    // f = (−1, 1, 3), and both state 0 and state 2 lead to state 1.
    assert_close(&analysis.poisson_solution.column(0).to_vec(), &[-0.5, 0.5, 3.5], 1e-12, "G");
}

#[test]
fn the_root_is_found_where_newton_alone_fails() {
    let root = |model: Toy, guess: f64| analyse(&model, &[guess]).unwrap().fixed_point[0];
    assert_close(
        &[root(Toy::Bistable, 0.1), root(Toy::Saturating, 5.0)],
        &[1.0, 0.0],
        1e-12,
        "roots",
    );
}

#[test]
fn faulty_models_get_typed_errors() {
    let error = |model: Toy| analyse(&model, &[0.5]).unwrap_err();
    assert_eq!(error(Toy::Unstable), ModelError::NotHurwitz(1.0));
    assert_eq!(error(Toy::Rootless), ModelError::NoRoot);
    assert_eq!(error(Toy::TwoClasses), ModelError::SeveralClasses(2));
    assert_eq!(error(Toy::Leaky), ModelError::NotADistribution { state: 0, sum: 0.5 });
    assert_eq!(error(Toy::BadIndex), ModelError::OutOfRange { state: 0 });
    assert_eq!(
        [error(Toy::Kinked), error(Toy::Jumping)],
        [ModelError::Kink(0), ModelError::Kink(0)]
    );
    assert_eq!(analyse(&Coupled, &[0.0]), Err(ModelError::BadStart { dimension: 2 }));
    assert_eq!(
        simulate(&Toy::Unstable, &[0.5], &simulation(&[0.5], 10_000)),
        Err(ModelError::Diverged(0.5))
    );
    // θ = tan t.
    assert!(
        matches!(flow(&Toy::Rootless, &[0.0], &[2.0]), Err(ModelError::FlowFailed(time)) if (time - std::f64::consts::FRAC_PI_2).abs() < 1e-6)
    );
}

#[test]
fn tied_actions_are_a_kink() {
    let twins = TdModel::new(
        &Mdp::load("twins").unwrap(),
        &Default::default(),
        &"uniform".parse().unwrap(),
    )
    .unwrap();
    assert!(matches!(analyse(&twins, &twins.fixed_point()), Err(ModelError::Kink(_))));
}

#[test]
fn the_assumptions_are_checked_beyond_the_root() {
    let mut simulation = simulation(&[0.1, 0.5], 1);
    assert!(
        check_assumptions(&Coupled, &[0.0, 0.0], &simulation).is_ok()
            && check_assumptions(&Toy::Bistable, &[0.7], &simulation).is_ok()
    );
    assert!(matches!(
        check_assumptions(&Toy::Steep, &[1.0], &simulation),
        Err(ModelError::StepTooLarge { alpha: 0.5, limit: 0.4, .. })
    ));
    simulation.projection = vec![-2.0..=2.0];
    let other_root = check_assumptions(&Toy::Bistable, &[0.7], &simulation).unwrap_err();
    assert!(
        matches!(&other_root, ModelError::NotAttracted { reached: Some(root), .. } if (root[0] + 1.0).abs() < 1e-9),
        "{other_root}"
    );
    simulation.projection = vec![0.25..=0.75];
    assert_eq!(
        check_assumptions(&Toy::Bistable, &[0.7], &simulation),
        Err(ModelError::RootOutsideBox)
    );
}

#[test]
fn a_projection_holds_the_iterates_and_is_pointed_out() {
    let mut simulation = simulation(&[0.5], 1000);
    simulation.projection = vec![-3.0..=f64::INFINITY];
    let run = run_model(&Toy::Unstable, &[-2.0], &simulation, &Extrapolation::None).unwrap();
    assert!(
        run.levels[0].mean[0] < -2.9
            && run.levels[0].mean[0] >= -3.0
            && kinds(&run.warnings) == [WarningKind::Projected, WarningKind::NoInterval]
    );
    assert!(matches!(simulate(&Toy::Unstable, &[-4.0], &simulation), Err(ModelError::Invalid(_))));
}

/// The catalogue's `Exponential`, known only by its samples.
struct BlackBox;

impl Recursion for BlackBox {
    type State = ();

    fn begin(&self, _: &[f64], _: &mut Draws) -> Result<(), ModelError> {
        Ok(())
    }

    fn step(
        &self,
        theta: &[f64],
        (): &mut (),
        increment: &mut [f64],
        draws: &mut Draws,
    ) -> Result<(), ModelError> {
        increment[0] = 1.0 - theta[0].exp() + draws.noise(Noise::Normal { sd: 1.0 });
        Ok(())
    }
}

#[test]
fn a_recursion_that_can_only_be_sampled_is_extrapolated() {
    let run =
        run_model(&BlackBox, &[1.0], &simulation(&[0.05, 0.1, 0.2], 500_000), &Extrapolation::Auto)
            .unwrap();
    let plain = &run.levels[0];
    let estimate = &run.extrapolated;
    assert_within_errors(
        (plain.mean[0], plain.stderr.as_ref().unwrap()[0]),
        (-0.012873, 0.0),
        "the bias, by quadrature of the stationary law",
    );
    assert_within_errors(
        (estimate.mean[0], estimate.stderr.as_ref().unwrap()[0]),
        (0.0, 0.0),
        "θ*",
    );
    assert_eq!(run.warnings, []);
    // The interval allows for half of the correction, and several times the term in α².
    let (lower, upper) = (estimate.lower[0].unwrap(), estimate.upper[0].unwrap());
    assert!(lower < 0.0 && 0.0 < upper && upper < 2.0 * 0.012873, "{lower} to {upper}");

    let short = simulation(&[0.001, 0.002], 1000);
    assert_eq!(
        run_model(&BlackBox, &[1.0], &short, &Extrapolation::Auto).unwrap().status,
        [Status::Unconverged]
    );
    assert_eq!(simulate(&BlackBox, &[1.0], &short), simulate(&Exponential, &[1.0], &short));
}

#[test]
fn a_models_run_has_json_a_report_and_progress_and_can_be_cancelled() {
    use std::ops::ControlFlow::{Break, Continue};
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

    let mut simulation = simulation(&[0.05, 0.1, 0.2], 100_000);
    let how = Extrapolation::Auto;
    let done = AtomicU64::new(0);
    let observer = |progress: qbias::Progress| {
        done.fetch_max(progress.done, Relaxed);
        Continue(())
    };
    let run = qbias::run_model_observed(&BlackBox, &[1.0], &simulation, &how, &observer).unwrap();
    assert_eq!(done.into_inner(), 16 * 3 * 110_000);
    assert_close(
        &[run.levels[0].bias[0].unwrap()],
        &[run.levels[0].mean[0] - run.extrapolated.mean[0]],
        1e-9,
        "bias",
    );
    assert!(run.to_string().starts_with("The average at α = 0.05 has a bias of"), "{run}");

    let folder = tempfile::tempdir().unwrap();
    run.save(folder.path()).unwrap();
    let json = std::fs::read_to_string(folder.path().join("model.json")).unwrap();
    assert_eq!(qbias::ModelRun::from_json(&json).unwrap(), run);
    assert!(
        std::fs::read_to_string(qbias::redraw(folder.path()).unwrap()).unwrap().contains("θ/0")
    );

    simulation.threads = Some(1);
    assert_eq!(run_model(&BlackBox, &[1.0], &simulation, &how).unwrap(), run);
    simulation.steps = 1 << 60;
    let stopped = qbias::run_model_observed(&BlackBox, &[1.0], &simulation, &how, &|_| Break(()));
    assert_eq!(stopped, Err(ModelError::Cancelled));
}
