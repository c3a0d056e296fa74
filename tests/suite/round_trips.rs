//! Converting loses nothing, and no damage to a file makes a reader panic.

use proptest::prelude::*;
use qbias::{LoadOptions, Mdp, PredictOptions, RunResult, builtins};

use crate::common::{options, run_builtin, seeded};
use crate::import_arrays::{model, npy, npz};

fn discounted() -> LoadOptions {
    let mut options = LoadOptions::default();
    options.discount = Some(0.9);
    options
}

#[track_caller]
fn assert_survives(mdp: &Mdp) {
    let again = Mdp::from_ron(&mdp.to_ron()).unwrap();
    assert_eq!(
        (&again, again.q_star(), again.terminal_states().is_empty()),
        (mdp, mdp.q_star(), !mdp.to_ron().contains("terminal: ["))
    );
    assert_eq!(
        &Mdp::from_bytes(mdp.to_ron().as_bytes(), "misnamed.csv", &LoadOptions::default()).unwrap(),
        mdp
    );
    // A model on which the learner diverges must do so again.
    let mut first_order = PredictOptions::default();
    first_order.alpha = Some(vec![0.05, 0.1]);
    first_order.first_order = true;
    let [before, after] =
        [mdp, &again].map(|mdp| qbias::predict(mdp, &first_order).map(|own| own.coefficient));
    assert_eq!(before, after);
}

#[test]
fn every_builtin_survives_being_written() {
    for builtin in builtins().iter() {
        assert_survives(&Mdp::load(builtin.name).unwrap());
    }
}

/// Each byte of damage replaces, inserts or removes one.
fn damaged(mut bytes: Vec<u8>, damage: &[(prop::sample::Index, u8, u8)]) -> Vec<u8> {
    for &(place, how, byte) in damage {
        let place = place.index(bytes.len());
        match how % 3 {
            0 => bytes[place] = byte,
            1 => bytes.insert(place, byte),
            _ => drop(bytes.remove(place)),
        }
    }
    bytes
}

fn damage() -> impl Strategy<Value = Vec<(prop::sample::Index, u8, u8)>> {
    let byte = prop_oneof![any::<u8>(), prop::sample::select(b"\"',;\n\t (){}[]0919.e-#".to_vec())];
    prop::collection::vec((any::<prop::sample::Index>(), any::<u8>(), byte), 1..4)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn converting_keeps_q_star_and_v_exactly(
        entries in prop::collection::vec(prop::collection::vec((0..5usize, 0.01..1.0, -9.0..9.0), 1..5), 8),
        digits in 6..18usize,
    ) {
        let names = ["a \"b\"", "é\\", "end", "0", "gone"].map(|name| format!("\"{}\"", name.replace('"', "\"\"")));
        let mut text = "state,action,next,prob,reward,terminated\n".to_owned();
        for (entry, outcomes) in entries.iter().enumerate() {
            let total: f64 = outcomes.iter().map(|outcome| outcome.1).sum();
            for &(next, weight, reward) in outcomes {
                text += &format!("{},{},{},{:.digits$},{reward},{}\n", names[entry / 2], entry % 2, names[next], weight / total, next == 4 || reward > 8.0);
            }
        }
        assert_survives(&Mdp::from_bytes(text.as_bytes(), "random.csv", &discounted()).unwrap());
    }
}

proptest! {
    #![proptest_config(seeded(6000))]

    #[test]
    fn a_damaged_environment_is_refused_or_is_a_whole_one(format in 0..6usize, damage in damage()) {
        let (p, r) = model();
        let list = crate::import_lists::CLEAN.replace("home", "café");
        let (name, bytes) = match format {
            0 => ("a.csv", damaged(list.into_bytes(), &damage)),
            1 => ("a.txt", damaged(list.replace(',', "\";\"").replace('.', ",").replace('\n', "\"\r\n\"").into_bytes(), &damage)),
            2 => ("a.ron", damaged(builtins()[0].source.as_bytes().to_vec(), &damage)),
            3 => ("a.npz", damaged(npz(&[("P", npy(&p)), ("R", npy(&r))], true), &damage)),
            4 => ("a.npz", npz(&[("P", damaged(npy(&p), &damage)), ("R", npy(&r))], false)),
            _ => ("a.npz", npz(&[("P", npy(&p)), ("R", damaged(npy(&r), &damage)), ("terminal", damaged(npy(&qbias::ndarray::array![2.0].into_dyn()), &damage[1..]))], false)),
        };
        match Mdp::from_bytes(&bytes, name, &discounted()) {
            Ok(mdp) => prop_assert_eq!(Mdp::from_ron(&mdp.to_ron()).unwrap(), mdp),
            Err(error) => prop_assert!(!error.to_string().contains(char::from(27)), "an escape for the terminal"),
        }
    }
}

#[test]
fn a_damaged_result_is_refused_or_draws() {
    let mut options = options("uniform", &[0.1, 0.2], 2000);
    options.details = true;
    options.replicas = 2;
    let json = run_builtin("van-hasselt-3x3", &options).to_json();
    let drawn = std::cell::Cell::new(0);
    proptest!(seeded(400), |(damage in damage())| {
        if let Ok(result) = RunResult::from_json(&String::from_utf8_lossy(&damaged(json.clone().into_bytes(), &damage))) {
            prop_assert!(result.to_html().ends_with("</html>\n") && !result.to_string().is_empty());
            drawn.set(drawn.get() + 1);
        }
    });
    assert!(drawn.get() > 0);
}
