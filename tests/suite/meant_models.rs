//! The model that is read is the one that was meant, or a warning or an error says how it is not.

use qbias::ndarray::{ArrayD, IxDyn, array};
use qbias::{LoadOptions, Mdp, MdpError, MdpErrorKind, WarningKind};

use crate::common::{
    WITHIN_ERRORS, assert_close, case, compared, has, message, options, run_builtin,
};
use crate::import_arrays::{model, npy, npy_as, npz};

/// With γ = 0.9 and these flags, as in `start=a terminal=won,lost`.
fn flags(flags: &str) -> LoadOptions {
    let mut options = LoadOptions::default();
    options.discount = Some(0.9);
    for flag in flags.split_whitespace() {
        match flag.split_once('=').unwrap() {
            ("start", states) => options.start = vec![states.into()],
            ("terminal", states) => options.terminal = vec![states.into()],
            ("axes", order) => options.axes = Some(order.into()),
            ("discount", "") => options.discount = None,
            other => panic!("{other:?}"),
        }
    }
    options
}

fn load(name: &str, given: &str) -> Result<Mdp, MdpError> {
    Mdp::load_with(case(name), &flags(given))
}

fn list(text: &str, given: &str) -> Result<Mdp, MdpError> {
    Mdp::from_bytes(text.as_bytes(), "list.csv", &flags(given))
}

fn archive(arrays: &[(&str, Vec<u8>)], given: &str) -> Result<Mdp, MdpError> {
    Mdp::from_bytes(&npz(arrays, false), "model.npz", &flags(given))
}

fn says(mdp: &Mdp, phrase: &str) -> bool {
    mdp.assumptions().iter().any(|assumption| assumption.contains(phrase))
}

#[track_caller]
fn assert_value(mdp: &Mdp, value: f64) {
    assert_close(&[mdp.start_value()], &[value], 1e-6, mdp.name());
}

#[track_caller]
fn assert_refused(result: Result<Mdp, MdpError>, phrase: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(phrase), "{message}");
}

#[test]
fn each_case_has_its_value_and_says_what_it_assumed() {
    for (name, given, value, phrase) in [
        ("exit-reward.csv", "start=a", -1.0, "\"goal/exit\" are never paid"),
        ("paying-sink.csv", "start=a", 5.4, "\"lost\""),
        ("paying-sink.csv", "start=a terminal=won,lost", 0.0, "\"won\" are never paid"),
        ("goal-state-reward.npz", "start=0 terminal=2", -0.19, "\"2\" are never paid"),
        ("ring-next-first.npz", "start=1", 9.0, "--axes nas"),
        ("ring-next-first.npz", "start=1 axes=nas", 8.1, ""),
        ("cost.csv", "", -10.0, "minimised"),
        ("number-names.csv", "", 20.0, "same number: \"1e1\""),
        ("tiny-negative.csv", "start=0", 8.256881, ""),
        ("minus-inf.npz", "start=1 discount=", 8.1, "\"1/0\""),
        ("successor-table.npz", "start=0", 0.81, "next state"),
        ("tx-names.npz", "", 10.0, "--axes nas"),
        ("counts.csv", "start=0", 6.122449, "counts"),
        ("r-row-names.csv", "start=b", 1.0 / 0.19, ""),
        ("r-na-next.csv", "start=1", 0.729, "same number"),
        ("r-na-gamma.csv", "start=b discount=", 1.0 / 0.19, ""),
        ("long-note.csv", "start=b", 1.0 / 0.19, "\"note\""),
    ] {
        let mdp = load(name, given).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_value(&mdp, value);
        let is_said =
            if phrase.is_empty() { mdp.assumptions().is_empty() } else { says(&mdp, phrase) };
        assert!(is_said, "{name}: {:?}", mdp.assumptions());
    }
}

#[test]
fn none_on_a_tile_means_none() {
    let grid = |fields: &str| {
        Mdp::from_ron(&format!(
            "Grid(discount: 0.5, map: [\"SG\", \"##\"], reward: -1, noise: Coin(size: 3), tiles: {{'G': (kind: Exit, {fields}), '#': (kind: Wall, noise: None)}})"
        ))
        .unwrap()
    };
    let quiet = grid("reward: 0, noise: Coin(size: 0)");
    let goal_is_noisy = |mdp: &Mdp| {
        let theory = crate::common::predicted(mdp, "soft-q:1", "uniform");
        theory.stationary_variance.unwrap()[4].unwrap() > 0.0
    };
    for fields in ["reward: None, noise: None", "reward: 0, noise: Some(None)"] {
        let mdp = grid(fields);
        assert!(mdp.q_star() == quiet.q_star() && !goal_is_noisy(&mdp), "{fields}");
        assert_eq!(says(&mdp, "`reward: None`"), fields.contains("reward: None"));
        assert_eq!(Mdp::from_ron(&mdp.to_ron()).unwrap(), mdp);
    }
    assert!(grid("").q_star()[4] == -1.0 && goal_is_noisy(&grid("")));
}

#[test]
fn the_goal_of_van_hasselts_grid_has_no_bias() {
    let result =
        run_builtin("van-hasselt-3x3", &options("epsilon-greedy:0.3", &[0.025], 1_000_000));
    let level = &result.levels[0];
    for (entry, (state, _)) in result.entries.iter().enumerate() {
        let is_unbiased =
            level.bias[entry].unwrap().abs() < WITHIN_ERRORS * level.bias_stderr[entry].unwrap();
        assert!(state != "2" || is_unbiased && level.bias_stderr[entry] < Some(1e-9));
    }
}

#[test]
fn none_in_an_experiment_is_none_or_is_said_to_be_the_default() {
    let with = |fields: &str| compared(&format!(r#"envs: ["machine"], steps: 100, {fields}"#));
    assert_eq!(with("extrapolation: None"), with(r#"extrapolation: "none""#));
    assert_eq!(with("").options.extrapolation.to_string(), "auto");
    assert!(
        message(&with("burn_in: None").warnings, WarningKind::Assumed).contains("`burn_in: 0`")
    );
    assert!(has(&with(r#"alpha: None, decay: ["steps:1"]"#).warnings, WarningKind::Assumed));
    assert!(!has(&with("time_limit: None, seed: None").warnings, WarningKind::Assumed));
}

#[test]
fn an_exit_reward_is_paid_when_it_is_written_as_the_warning_says() {
    let text = std::fs::read_to_string(case("exit-reward.csv")).unwrap();
    assert_value(
        &list(&text.replace("exit,goal,0", "exit,end,1"), "start=a terminal=end").unwrap(),
        8.0,
    );

    // The same slip in arrays: the terminal state 2 has a reward.
    let (p, mut r) = model();
    r[[2, 1]] = 10.0;
    assert!(says(
        &archive(&[("P", npy(&p)), ("R", npy(&r))], "").unwrap(),
        "\"2/1\" are never paid"
    ));
}

#[test]
fn arrays_with_the_next_state_first_are_read_as_the_error_says() {
    let (p, r) = model();
    let plain = archive(&[("P", npy(&p)), ("R", npy(&r))], "").unwrap();
    for (order, axes) in [("nas", [2, 1, 0]), ("ans", [1, 2, 0]), ("nsa", [2, 0, 1])] {
        let arrays = [("P", npy(&p.clone().permuted_axes(IxDyn(&axes)))), ("R", npy(&r))];
        assert_refused(archive(&arrays, ""), &format!("--axes {order}"));
        assert_eq!(archive(&arrays, &format!("axes={order}")).unwrap(), plain);
    }
}

#[test]
fn rewards_are_broadcast_as_numpy_does() {
    let stay = ArrayD::from_shape_fn(IxDyn(&[3, 3, 3]), |at| f64::from(at[0] == at[2]));
    let by_action = [28.0, 29.0, 30.0].repeat(3);
    let by_state = [[10.0; 3], [20.0; 3], [30.0; 3]].concat();
    for (shape, q) in [
        (&[1, 3][..], &by_action),
        (&[1, 3, 1], &by_action),
        (&[3, 1], &by_state),
        (&[1, 1, 3], &by_state),
    ] {
        let rewards = ArrayD::from_shape_vec(IxDyn(shape), vec![1.0, 2.0, 3.0]).unwrap();
        let mdp = archive(&[("P", npy(&stay)), ("R", npy(&rewards))], "axes=sas").unwrap();
        assert_close(mdp.q_star(), q, 1e-12, &format!("{shape:?}"));
    }
}

#[test]
fn costs_counts_and_infinities_serve_in_lists_and_arrays_alike() {
    let plain = list("s,a,next,p,r\n0,0,0,0.75,-1\n0,0,1,0.25,-1\n1,0,0,1,-2\n", "").unwrap();
    for text in [
        "s,a,next,Freq,cost\n0,0,0,3,1\n0,0,1,1,1\n0,1,0,0,0\n1,0,0,7,2\n",
        "s,a,next,n,r\n0,0,0,0.333,-1\n0,0,1,0.111,-1\n1,0,0,1,-2\n1,1,0,1,-Inf\n1,1,1,1,5\n",
        "s,a,next,p,costs\n0,0,0,0.75,1\n0,0,1,0.25,1\n0,1,0,1,inf\n1,0,0,1,2\n",
        // Beside rewards and probabilities, these two are something else.
        "s,a,next,p,r,cost,count\n0,0,0,0.75,-1,9,9\n0,0,1,0.25,-1,9,9\n1,0,0,1,-2,9,9\n",
    ] {
        let mdp = list(text, "").unwrap();
        assert_close(mdp.q_star(), plain.q_star(), 1e-14, text);
        assert!(mdp.assumptions().len() > 1, "{text}");
    }
    let counts = array![[[3.0, 1.0], [0.0, 0.0]], [[7.0, 0.0], [f64::NAN, 5.0]]].into_dyn();
    let costs = array![[1.0, 0.0], [2.0, f64::INFINITY]].into_dyn();
    let mdp = archive(&[("counts", npy(&counts)), ("C", npy(&costs))], "axes=sas").unwrap();
    assert!(mdp.q_star() == plain.q_star() && says(&mdp, "minimised") && says(&mdp, "counts"));
    assert_refused(list("s,a,next,n,r\n0,0,0,-3,1\n0,0,0,1,1\n", ""), "0 or more");
    assert_refused(list("s,a,next,p,r\n0,0,0,1,inf\n", ""), "finite");
}

#[test]
fn new_names_yield_to_the_usual_ones() {
    let (p, r) = model();
    let plain = archive(&[("P", npy(&p)), ("R", npy(&r))], "discount=").unwrap_err();
    assert!(matches!(plain.kind(), MdpErrorKind::Unsettled { .. }));
    let number = |x: f64| npy(&qbias::ndarray::arr0(x).into_dyn());
    let arrays = [
        ("P", npy(&p)),
        ("R", npy(&r)),
        ("Q", npy(&r)),
        ("cost", npy(&r)),
        ("gamma", number(0.5)),
        ("beta", number(3.0)),
    ];
    let mdp = archive(&arrays, "discount=").unwrap();
    assert!(
        mdp.discount() == 0.5 && mdp.q_star()[2] == 8.0 && says(&mdp, "\"Q\", \"cost\", \"beta\"")
    );
}

#[test]
fn a_table_of_next_states_must_count_from_zero() {
    let next = npy_as(&array![[1.0, 2.0], [2.0, 1.0]].into_dyn(), "<i2", false);
    assert_refused(
        archive(&[("T", next), ("R", npy(&ArrayD::zeros(IxDyn(&[2, 2]))))], ""),
        "subtract 1",
    );
}

#[test]
fn names_that_are_one_number_stay_apart_if_both_have_the_same_action() {
    assert_eq!(list("s,a,next,p,r\n1e1,a,10,1,1\n10,a,1e1,1,2\n", "").unwrap().states().len(), 2);
}

#[test]
fn quotes_are_read_as_rfc_4180_has_them_and_stray_ones_are_noticed() {
    let with_notes = |first: &str, second: &str| {
        list(&format!("s,a,next,p,r,note\na,x,a,1,1,{first}\na,y,a,1,2,{second}\n"), "")
    };
    let mdp = with_notes(
        "\"one, \"\"two\"\",\r\n\n# three, 4, five, six, seven\"",
        " \"[\"\"a\"\", \"\"b\"\"]\"",
    )
    .unwrap();
    assert_value(&mdp, 20.0);
    assert_refused(with_notes("\"open", "\"closed\""), "not closed");
    assert_refused(with_notes("\"open", ""), "not closed");
    assert!(says(&with_notes("\"open", "5\"").unwrap(), "look like rows"));
    // One more field in each row is a decimal comma here, and not R's row names.
    assert_refused(list("s,a,next,p,r\na,x,b,1,0,5\nb,x,a,1,1,5\n", ""), "needs quotes");
}

#[test]
fn a_refusal_names_the_cause_and_its_mend() {
    for (name, phrase) in [
        ("nan-row.npz", "nan_to_num"),
        ("thirds.csv", "call the column `count`"),
        ("sparse-csr.npz", "SciPy sparse matrix"),
        ("cassandra.mdp", "this is Cassandra's"),
        ("table.json", "this is JSON"),
        ("ring.mat", "this is a MATLAB file"),
    ] {
        assert_refused(load(name, ""), phrase);
    }
    let thirds = std::fs::read_to_string(case("thirds.csv")).unwrap();
    assert_value(&list(&thirds.replace("prob", "count"), "").unwrap(), 10.0);
    assert_value(&list("action,state,next,prob,reward\n0,0,0,1.0,1.0\n", "").unwrap(), 10.0);
    // The contents count for more than the extension.
    let ron = qbias::builtins()[0].source;
    assert!(Mdp::from_bytes(ron.as_bytes(), "mine.mdp", &LoadOptions::default()).is_ok());
}
