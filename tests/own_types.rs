//! A crate of its own that defines a `Backup` and an `Agent` through the public interface alone.

use qbias::{
    Agent, AgentRng, Algorithm, Backup, Error, Estimator, Experience, Experiment, Mdp, NextState,
    PredictOptions, Regime, RunOptions, RunResult, Scalar, StepSize, Tables, WarningKind,
};

/// Double Q-learning, without saying so.
struct Crossed;

impl Backup for Crossed {
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        next.others().next().unwrap()[next.argmax(next.q())]
    }

    fn tables(&self) -> usize {
        2
    }
}

/// SARSA(λ) with replacing traces, as the textbook has it: every step goes through the whole table.
struct SarsaLambda(f64);

impl Agent for SarsaLambda {
    type State = Vec<f64>;

    fn needs_next_action(&self) -> bool {
        true
    }

    fn start(&self, tables: &Tables<'_>) -> Vec<f64> {
        vec![0.0; tables.coordinates()]
    }

    fn update(
        &self,
        traces: &mut Vec<f64>,
        tables: &mut Tables<'_>,
        step: Experience,
        alpha: &mut StepSize,
        _: &mut AgentRng,
    ) {
        let played = tables.coordinate(0, step.state, step.action);
        let value = step
            .next
            .zip(step.next_action)
            .map_or(0.0, |(next, action)| tables.row(0, next)[action]);
        let change = alpha.for_update_of(played)
            * (step.reward + tables.discount() * value - tables.get(played));
        let has_ended = step.next.is_none() || step.is_truncated;
        traces[played] = 1.0;
        for (cell, trace) in traces.iter_mut().enumerate() {
            tables.add(cell, change * *trace);
            *trace *= if has_ended { 0.0 } else { tables.discount() * self.0 };
        }
    }
}

fn crossed() -> Algorithm {
    Algorithm::from_backup("crossed", Crossed).unwrap()
}

fn sarsa_lambda(lambda: f64) -> Algorithm {
    Algorithm::from_agent("sarsa-lambda", SarsaLambda(lambda), &"sarsa".parse().unwrap()).unwrap()
}

fn run(algorithm: Algorithm) -> Result<RunResult, Error> {
    let mut options = RunOptions::default();
    options.algorithm = algorithm;
    options.steps = Some(20_000);
    options.replicas = 3;
    qbias::run(&Mdp::load("machine")?, &options)
}

fn predict(env: &str, algorithm: Algorithm) -> qbias::Prediction {
    let mut options = PredictOptions::default();
    options.algorithm = algorithm;
    options.alpha = Some(vec![0.02]);
    qbias::predict(&Mdp::load(env).unwrap(), &options).unwrap()
}

#[test]
fn both_compare_as_the_built_ins_that_they_equal() {
    // Episodes of ten steps end before the built-in drops a small trace.
    let text = r#"Experiment(envs: ["machine", "twins"], algorithms: ["double-q", "sarsa with trace:0.8"],
        alpha: [0.1, 0.2], decay: ["visits:0.7"], steps: 2e4, replicas: 4, time_limit: 10)"#;
    let experiment = Experiment::from_ron(text, &[]).unwrap();
    let experiment = experiment
        .with_algorithm("mine", crossed())
        .unwrap()
        .with_algorithm("traced", sarsa_lambda(0.8))
        .unwrap();
    let comparison = qbias::compare(&experiment, &Default::default()).unwrap();
    let errors = |name: &str| -> Vec<f64> {
        let rows = comparison.rows.iter().filter(|row| row.learner.algorithm == name);
        rows.filter(|row| row.estimator != Estimator::PlugIn)
            .map(|row| row.metrics.rmse.value)
            .collect()
    };
    for (own, built_in) in [("mine", "double-q"), ("traced", "sarsa with trace:0.8")] {
        assert_eq!(errors(own).len(), 20);
        assert!(
            errors(own).iter().zip(errors(built_in)).all(|(a, b)| (a - b).abs() < 1e-9),
            "{own}"
        );
    }
    assert!(format!("{comparison:#}").contains("mine is custom:crossed."));
    assert!(experiment.with_algorithm("mine", crossed()).is_err());
}

#[test]
fn a_backup_gets_the_whole_theory_and_its_kinks_are_found() {
    let own = predict("machine", crossed());
    let built_in = predict("machine", "double-q".parse().unwrap());
    assert_eq!(own.levels[0].explanation.regime, Some(Regime::Smooth));
    for (own, built_in) in
        [(&own.coefficient, &built_in.coefficient), (&own.levels[0].bias, &built_in.levels[0].bias)]
    {
        let pairs = own.iter().flatten().zip(built_in.iter().flatten());
        assert_eq!(pairs.filter(|(a, b)| (a.unwrap() - b.unwrap()).abs() < 1e-8).count(), 5);
    }
    let tied = predict("twins", crossed());
    assert_eq!((tied.coefficient, tied.warnings[0].kind), (None, WarningKind::TiedActions));
}

#[test]
fn an_agent_is_measured_from_what_it_says_it_estimates_and_is_not_predicted() {
    let result = run(sarsa_lambda(0.5)).unwrap();
    assert_eq!(result.fixed_point, predict("machine", "sarsa".parse().unwrap()).fixed_point);
    assert_eq!(result.engine, Some(qbias::Engine::Reference));
    for warnings in [result.warnings, predict("machine", sarsa_lambda(0.5)).warnings] {
        assert!(warnings.iter().any(|warning| warning.kind == WarningKind::NoPrediction));
    }
    assert!(result.levels[0].predicted_bias.is_none());
}

#[test]
fn a_saved_result_opens_without_the_code_and_cannot_be_run_without_it() {
    for algorithm in [crossed().with("target:5").unwrap(), sarsa_lambda(0.5)] {
        let result = run(algorithm).unwrap();
        let opened: RunResult =
            serde_json::from_str(&serde_json::to_string(&result).unwrap()).unwrap();
        assert_eq!(opened, result);
        assert!(
            run(opened.options.setting.algorithm)
                .unwrap_err()
                .to_string()
                .contains("only that program")
        );
    }
}

#[test]
fn an_agent_that_diverges_gives_an_error() {
    for lambda in [50.0, f64::NAN] {
        assert!(matches!(run(sarsa_lambda(lambda)), Err(Error::Diverged { .. })), "{lambda}");
    }
}
