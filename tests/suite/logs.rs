//! Estimates from a log of transitions in a file.

use std::fmt::Write;

use qbias::{EstimateOptions, EstimateResult, Status, WarningKind};
use rand::{RngExt, SeedableRng};

use crate::common::{assert_within_errors, has, message, qbias_in};

const HEADER: &str = "state,action,reward,next,terminated\n";
/// Of (hall, quit), (hall, go), (café, left) and (café, right), with γ = 0.9.
const Q_STAR: [f64; 4] = [0.25, 0.45, 0.5, 0.5];

/// From the hall, `quit` pays 0.25 and `go` leads to the café. There both actions pay 1 half of the time, and end the episode.
fn rows(episodes: usize) -> String {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
    let mut text = String::new();
    for episode in 0..episodes {
        if episode == 0 || episode > 2 && rng.random() {
            text += "hall,quit,0.25,street,true\n";
        } else {
            let is_left = episode == 1 || episode > 2 && rng.random();
            let action = if is_left { "left" } else { "right" };
            writeln!(
                text,
                "hall,go,0,café,false\ncafé,{action},{},street,true",
                rng.random_range(0..2)
            )
            .unwrap();
        }
    }
    text
}

fn estimate(text: impl AsRef<[u8]>) -> Result<EstimateResult, qbias::Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.csv");
    std::fs::write(&path, text).unwrap();
    qbias::estimate(path, 0.9, &EstimateOptions::default())
}

#[test]
fn a_log_gives_the_bias_of_the_average_and_intervals_that_hold() {
    let result = estimate(HEADER.to_owned() + &rows(400_000)).unwrap();
    assert_eq!(result.entries[2], ("café".to_owned(), "left".to_owned()));
    assert_eq!(result.status, [Status::Ok; 4]);
    let plug_in = result.plug_in.as_ref().unwrap();
    for (entry, exact) in Q_STAR.iter().enumerate() {
        assert!((plug_in.lower[entry].unwrap()..=plug_in.upper[entry].unwrap()).contains(exact));
        assert!(
            (result.extrapolated.lower[entry].unwrap()..=result.extrapolated.upper[entry].unwrap())
                .contains(exact)
        );
    }
    // The maximum of two independent normal entries, each with variance σ² α/(2 − α), is too high by their deviation over √π.
    let level = &result.levels[0];
    let known = 0.9 * 0.5 * (level.alpha / (2.0 - level.alpha) / std::f64::consts::PI).sqrt();
    assert_within_errors(
        (level.bias[1].unwrap(), level.bias_stderr[1].unwrap()),
        (known, 0.0),
        "bias",
    );
    assert_eq!(EstimateResult::from_json(&result.to_json()).unwrap(), result);
}

#[test]
fn a_log_as_people_save_it_gives_the_same_numbers() {
    // Longer than one piece of the reader.
    let clean = HEADER.to_owned() + &rows(60_000);
    let expected = estimate(&clean).unwrap();
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        clean.replace(',', ";").replace('.', ",").replace('\n', "\r\n").into_bytes(),
        clean.replace(',', "\t").replace("true", "1").replace("false", "0").into_bytes(),
        clean.replace("hall", "\"hall\"").replace("street", "").into_bytes(),
        utf16,
    ] {
        let result = estimate(saved).unwrap();
        assert_eq!((&result.entries, &result.levels), (&expected.entries, &expected.levels));
    }
}

#[test]
fn a_truncated_step_still_bootstraps() {
    let text = "state,action,reward,next,terminated,truncated\n".to_owned()
        + &"s,a,1,s,0,0\ns,a,1,s,0,1\n".repeat(100);
    assert!((estimate(text).unwrap().plug_in.unwrap().mean[0].unwrap() - 10.0).abs() < 1e-9);
}

#[test]
fn a_bad_row_is_named_with_its_line_however_late_it_comes() {
    let good = HEADER.to_owned() + &rows(60_000);
    let line = good.lines().count() + 1;
    for bad in [
        "hall,go,much,café,false",
        "hall,go,nan,café,false",
        "hall,go,0,café,perhaps",
        "hall,go",
        ",go,0,café,false",
    ] {
        let error = estimate(format!("{good}{bad}\n{}", rows(3))).unwrap_err().to_string();
        assert!(error.contains(&line.to_string()), "{bad}: {error}");
    }
    assert!(estimate(HEADER).is_err() && estimate("").is_err());
}

#[test]
fn what_a_log_cannot_tell_is_said() {
    let result =
        estimate(HEADER.to_owned() + &rows(1000) + &"hall,climb,0,attic,false\n".repeat(50))
            .unwrap();
    assert!(message(&result.warnings, WarningKind::NeverLeft).contains("1 state (attic)"));
    assert!(message(&result.warnings, WarningKind::UntriedActions).contains("hall/left"));
    let climb = result.entries.iter().position(|(_, action)| action == "climb").unwrap();
    assert_eq!(result.plug_in.unwrap().lower[climb], None);
    assert_ne!(result.status[climb], Status::Ok);
}

#[test]
fn states_named_as_terminal_end_the_warning_about_them() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("log.csv"),
        HEADER.to_owned() + &rows(1000).replace("true", "false"),
    )
    .unwrap();
    let result = |flags: &str| {
        let output = qbias_in(&folder, &format!("estimate log.csv --discount 0.9 --json{flags}"));
        EstimateResult::from_json(&output.out).unwrap()
    };
    assert!(message(&result("").warnings, WarningKind::NeverLeft).contains("--terminal"));
    let mended = result(" --terminal street");
    assert!(!has(&mended.warnings, WarningKind::NeverLeft));
    assert_eq!(mended.levels, estimate(HEADER.to_owned() + &rows(1000)).unwrap().levels);
}

#[test]
fn a_file_given_to_the_wrong_command_is_told_the_right_one() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("log.csv"), HEADER.to_owned() + &rows(100)).unwrap();
    std::fs::write(
        folder.path().join("model.csv"),
        "state,action,next,probability,reward\ns,a,s,1,1\n",
    )
    .unwrap();
    std::fs::write(folder.path().join("model.ron"), qbias::Mdp::load("machine").unwrap().to_ron())
        .unwrap();
    for (command, right) in [
        ("run log.csv", "qbias estimate"),
        ("estimate model.csv", "qbias run"),
        ("estimate model.ron", "qbias run"),
        ("estimate machine", "qbias run"),
    ] {
        let output = qbias_in(&folder, &format!("{command} --discount 0.9"));
        assert!(output.code == 2 && output.err.contains(right), "{command}: {}", output.err);
    }
}

#[test]
fn the_report_is_saved_and_can_be_drawn_again() {
    let folder = tempfile::tempdir().unwrap();
    let text = HEADER.to_owned() + &rows(5000).replace("hall", "<b>hall");
    std::fs::write(folder.path().join("log.csv"), text).unwrap();
    assert_eq!(qbias_in(&folder, "estimate log.csv --discount 0.9 --out out").code, 0);
    let page = folder.path().join("out/report.html");
    let saved = std::fs::read_to_string(&page).unwrap();
    assert!(saved.contains("&#60;b&#62;hall") && !saved.contains("<b>hall"));
    std::fs::remove_file(&page).unwrap();
    assert_eq!(qbias_in(&folder, "report out").code, 0);
    assert_eq!(std::fs::read_to_string(&page).unwrap(), saved);
}
