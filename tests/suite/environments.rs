//! Environments and their exact solutions.

use qbias::{Garnet, LoadOptions, Mdp, MdpErrorKind, Transition, builtins, check};

use crate::common::{assert_close, noisy_mdp, predicted, whole};

fn load(name: &str, discount: f64) -> Mdp {
    let mut options = LoadOptions::default();
    options.discount = Some(discount);
    Mdp::load_with(name, &options).unwrap()
}

fn q(mdp: &Mdp, state: &str, action: &str) -> f64 {
    mdp.q_star()[mdp.entries().position(|entry| entry == (state, action)).unwrap()]
}

#[test]
fn every_file_in_envs_is_built_in_under_its_name() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/envs")).unwrap();
    let paths: Vec<_> = folder.map(|file| file.unwrap().path()).collect();
    assert_eq!(paths.len(), builtins().len());
    for path in paths {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let mdp = Mdp::load(name).unwrap();
        assert_eq!((mdp.name(), &mdp), (name, &Mdp::load(&path).unwrap()));
    }
}

#[test]
fn the_gymnasium_grids_have_gymnasiums_values() {
    for (name, states, tied, values) in [
        ("frozen-lake-4x4", 11, 1, [0.068891, 0.542026]),
        ("frozen-lake-8x8", 53, 7, [0.006411, 0.414640]),
        ("cliff-walking", 37, 22, [-7.458134, -12.247898]),
        ("cliff-walking-slippery", 37, 0, [-9.936417, -46.352672]),
    ] {
        for (discount, value) in [0.9, 0.99].into_iter().zip(values) {
            let summary = check(&load(name, discount));
            assert!(
                (summary.start_value - value).abs() < 5e-7,
                "{name} at {discount}: {}",
                summary.start_value
            );
            assert_eq!(
                (summary.reachable_states, summary.tied_states),
                (states, tied),
                "{name} at {discount}"
            );
        }
    }
}

#[test]
fn the_frozen_lake_grid_equals_its_table() {
    let grid = Mdp::load("frozen-lake-4x4").unwrap();
    let table = Mdp::from_ron(include_str!("../reference/frozen-lake-4x4-table.ron")).unwrap();
    let by_name: Vec<f64> =
        table.entries().map(|(state, action)| q(&grid, state, action)).collect();
    assert_close(&by_name, table.q_star(), 1e-15, "Q*");
}

#[test]
fn the_textbook_examples_have_their_published_values() {
    let g: f64 = 0.95;
    let van_hasselt = 5.0 * g.powi(4) - (1.0 + g + g * g + g.powi(3));
    assert_close(
        &[Mdp::load("van-hasselt-3x3").unwrap().start_value()],
        &[van_hasselt],
        1e-14,
        "van Hasselt",
    );
    let sutton_barto = Mdp::load("sutton-barto-6-7").unwrap();
    assert_eq!(
        (&sutton_barto.q_star()[..2], sutton_barto.action_gaps()),
        (&[-0.1, 0.0][..], vec![Some(0.1), Some(0.0)])
    );
    let river = Mdp::load("river-swim").unwrap();
    assert_close(
        &[q(&river, "0", "right"), q(&river, "5", "right")],
        &[1530.963998, 9875.275470],
        1e-9,
        "RiverSwim",
    );
}

#[test]
fn walls_stop_a_move_and_tiles_set_its_reward() {
    let text = r#"Grid(discount: 0.5, map: ["S#G", "m.."], reward: -1, tiles: {'G': (kind: Terminal, reward: 8), 'm': (reward: -3)})"#;
    let mdp = Mdp::from_ron(text).unwrap();
    assert_eq!(mdp.states(), ["0", "3", "4", "5"]);
    // V = 8, 3, 0.5 on the way back from the goal. At the start, bumping for ever is best: −2.
    let values =
        [("5", "up"), ("4", "right"), ("3", "right"), ("3", "left"), ("0", "down"), ("0", "right")]
            .map(|(s, a)| q(&mdp, s, a));
    assert_close(&values, &[8.0, 3.0, 0.5, -2.75, -2.75, -2.0], 1e-14, "Q*");
}

#[test]
fn large_models_are_solved_to_near_machine_precision() {
    // 60 × 60 open cells: the goal is 118 moves away, with or without a discount.
    let rows: Vec<String> = (0..60)
        .map(|row| {
            format!(
                "\"{}{}{}\"",
                if row == 0 { 'S' } else { '.' },
                ".".repeat(58),
                if row == 59 { 'G' } else { '.' }
            )
        })
        .collect();
    for (discount, value) in [(1.0, -118.0), (0.99, -(1.0 - 0.99f64.powi(118)) / 0.01)] {
        let text = format!(
            "Grid(discount: {discount:?}, reward: -1, map: [{}], tiles: {{'G': (kind: Terminal)}})",
            rows.join(",")
        );
        let summary = check(&Mdp::from_ron(&text).unwrap());
        assert_close(&[summary.start_value], &[value], 1e-13, "V*");
        assert_eq!(summary.tied_states, 59 * 59);
    }
}

#[test]
fn discount_one_takes_the_better_of_ending_and_idling() {
    let with = |stay: f64, leave: f64| {
        let builder = Mdp::builder("test", 1.0).start("s", 1.0).terminal("end");
        let builder = builder.transition(Transition::new("s", "stay", "s", 1.0).reward(stay));
        builder.transition(Transition::new("s", "leave", "end", 1.0).reward(leave)).build()
    };
    assert_eq!(with(-1.0, -5.0).unwrap().q_star(), [-6.0, -5.0]);
    assert_eq!(with(0.0, -5.0).unwrap().q_star(), [0.0, -5.0]);
    assert_eq!(with(0.0, 5.0).unwrap().q_star(), [5.0, 5.0]);
    assert_eq!(with(1e-3, 5.0).unwrap_err().kind(), &MdpErrorKind::UnboundedReward("s".into()));
    assert_close(
        &[load("frozen-lake-4x4", 1.0).start_value(), load("frozen-lake-8x8", 1.0).start_value()],
        &[14.0 / 17.0, 1.0],
        1e-12,
        "V*",
    );
}

#[test]
fn outcomes_with_one_next_state_stay_apart() {
    let variance = |rows| {
        whole(&predicted(&noisy_mdp(rows), "q-learning", "uniform").stationary_variance.unwrap())
    };
    // W is half the variance of the reward: 1 from the noise, and 4 from the split.
    assert_close(
        &variance(&[("s", "a", "end", 0.5, -2.0), ("s", "a", "end", 0.5, 2.0)]),
        &[2.5],
        1e-12,
        "W",
    );
    assert_close(&variance(&[("s", "a", "end", 1.0, 0.0)]), &[0.5], 1e-12, "W");
}

#[test]
fn probabilities_that_nearly_sum_to_one_are_renormalised() {
    let mdp = noisy_mdp(&[("s", "a", "end", 0.33333, 3.0); 3]);
    assert_close(mdp.q_star(), &[3.0], 1e-15, "Q*");
}

#[test]
fn a_garnets_seed_fixes_its_mdp_for_ever() {
    assert_close(
        &Mdp::load("garnet").unwrap().q_star()[..3],
        &[7.041898366555728, 6.655978686011565, 7.0917043874093455],
        1e-13,
        "Q*",
    );
    let mut garnet = Garnet::new(8, 3, 3);
    garnet.seed = 2;
    assert_ne!(garnet.build().unwrap().q_star(), Mdp::load("garnet").unwrap().q_star());
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = builtins().iter().find(|builtin| builtin.name == "machine").unwrap().source;
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 =
        |unit: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(unit).collect::<Vec<u8>>();
    let folder = tempfile::tempdir().unwrap();
    for bytes in [
        windows.clone().into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        text.replace('\n', "\r").into_bytes(),
    ] {
        let path = folder.path().join("saved.ron");
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(Mdp::load(&path).unwrap(), Mdp::load("machine").unwrap());
    }
}

#[test]
fn the_examples_in_the_manual_are_valid() {
    let blocks = include_str!("../../docs/environments.md").split("```ron").skip(1);
    let entries: Vec<usize> = blocks
        .map(|block| Mdp::from_ron(block.split("```").next().unwrap()).unwrap().entries().len())
        .collect();
    assert_eq!(entries, [3, 32, 200, 2400]);
}

#[test]
fn a_huge_value_elsewhere_makes_no_false_ties() {
    let mdp = crate::common::noisy_mdp(&[
        ("a", "y", "a", 1.0, 0.5),
        ("a", "x", "a", 1.0, 1.0),
        ("u", "x", "u", 1.0, 1e15),
    ]);
    assert_close(&mdp.q_star()[..2], &[9.5, 10.0], 1e-14, "Q*");

    let map = format!("S{}G", ".".repeat(400));
    let text = format!(
        "Grid(discount: 0.9, map: [{map:?}], tiles: {{'G': (kind: Terminal, reward: 1.0)}})"
    );
    assert_eq!(qbias::check(&Mdp::from_ron(&text).unwrap()).tied_states, 0);
}

#[test]
fn rewards_too_small_to_square_and_a_tiny_endless_gain_are_refused() {
    let with = |discount: f64, stay: f64, leave: f64| {
        let builder = Mdp::builder("test", discount).start("a", 1.0).terminal("end");
        let builder =
            builder.transition(qbias::Transition::new("a", "stay", "a", 1.0).reward(stay));
        builder
            .transition(qbias::Transition::new("a", "leave", "end", 1.0).reward(leave))
            .build()
            .unwrap_err()
            .to_string()
    };
    assert!(with(1.0, 1e-10, 1.0).contains("collects reward for ever"));
    assert!(with(0.9, 1e-200, 0.0).contains("at least 1e-100"));
}
