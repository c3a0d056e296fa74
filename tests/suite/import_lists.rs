//! Transition lists, as people save them.

use qbias::{LoadOptions, Mdp, MdpError, MdpErrorKind, WarningKind};

pub const CLEAN: &str = "state,action,next,prob,reward
café,rest,café,0.75,1.5
café,rest,Zürich,0.25,-2
café,go,Zürich,1,1250.5
Zürich,rest,home,1,3
";

fn load_bytes(bytes: &[u8], change: impl FnOnce(&mut LoadOptions)) -> Result<Mdp, MdpError> {
    let mut options = LoadOptions::default();
    options.discount = Some(0.5);
    change(&mut options);
    Mdp::from_bytes(bytes, "list.csv", &options)
}

fn load(text: &str) -> Result<Mdp, MdpError> {
    load_bytes(text.as_bytes(), |_| ())
}

fn with_home(bytes: &[u8]) -> Mdp {
    load_bytes(bytes, |options| options.terminal = vec!["home".into()])
        .unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn assert_says(result: Result<Mdp, MdpError>, phrase: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(phrase), "{message}");
}

#[test]
fn a_list_gives_the_values_worked_out_by_hand() {
    // V(Zürich) = 3 and V(café) = 1250.5 + 1.5.
    let rest = 0.75 * (1.5 + 0.5 * 1252.0) + 0.25 * (-2.0 + 1.5);
    assert_eq!(with_home(CLEAN.as_bytes()).q_star(), [rest, 1252.0, 3.0]);
}

#[test]
fn every_way_of_saving_it_gives_the_same() {
    let lines = |change: &dyn Fn(usize, &str) -> String| {
        CLEAN.lines().enumerate().map(|(i, line)| change(i, line) + "\n").collect::<String>()
    };
    let header = |names: &str| CLEAN.replacen("state,action,next,prob,reward", names, 1);
    let german = CLEAN.replace(',', ";").replace('.', ",");
    let texts = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        format!("# {}", CLEAN.replace(',', "  ")),
        format!("sep=;\n{}", german.replace("1250", "1.250")),
        format!(
            "The state, the action and more,,,,\n,,,,\n{}\nSource: my notes\n",
            CLEAN.replace('\n', "\n\n")
        ),
        CLEAN
            .replace("0.75", "75%")
            .replace("0.25", "1/4")
            .replace("-2", "−2")
            .replace("1250.5", "\"1,250.5\""),
        CLEAN.replacen('é', "e\u{301}", 2).replace("rest,Zürich", "Rest,ZÜRICH"),
        format!(
            "# state, action, next, prob, reward\n{}",
            CLEAN.replace("café,go", "# or, \"so\n#café,old,café,1,9\ncafé,go")
        ),
        lines(&|i, line| {
            format!(
                "|{}|{}",
                line.replace(',', " | "),
                if i == 0 { "\n|--|--|--|--|--|" } else { "" }
            )
        }),
        lines(&|_, line| line.replace(',', " ") + " note"),
        lines(&|i, line| format!("{line},{}", if i == 0 { "note" } else { "\"two\nlines\"" })),
        header("[state],[action],[next],[prob],[reward]"),
        header("idstatefrom,idaction,idstateto,probability,reward"),
        header("From State,ACTION,s',P(s'|s a),Reward [€]"),
        lines(&|_, line| format!("\"{}\"", line.replace(',', "\", \""))),
        lines(&|i, line| {
            format!("{},{line},,", if i == 0 { String::new() } else { i.to_string() })
        }),
        lines(&|i, line| {
            if i == 0 { line.to_owned() } else { format!("{i},{line}") }.replace(',', "\t")
        }),
        lines(&|_, line| line.rsplit(',').collect::<Vec<_>>().join(",")),
        german,
    ];
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let western: Vec<u8> = CLEAN.chars().map(|c| c as u8).collect();
    assert_says(load_bytes(&western, |_| ()), "save it in UTF-8");
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(
            with_home(&bytes),
            with_home(CLEAN.as_bytes()),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn numbered_states_are_sorted_however_they_were_printed() {
    let floats =
        load("s,a,next,p,r\n1.0e1,0.0,2.0,1.0,1.0\n2.0,1.0,10.0,1.0,0.0\n2.0,0.0,2.0,1.0,0.0\n")
            .unwrap();
    assert_eq!(floats.entries().collect::<Vec<_>>(), [("2", "0"), ("2", "1"), ("10", "0")]);
    let cased = load("s,a,next,p,r\na,go,A,1,1\nA,go,a,1,0\n").unwrap();
    assert_eq!(cased.states(), ["a", "A"]);
}

#[test]
fn assumptions_are_said_and_flags_replace_them() {
    let text = "s,a,next,p,r\n\"(0,1)\",go,b,1,1\nb,go,pit,1,2\npit,stay,pit,1,0\n";
    let assumed = load(text).unwrap();
    let warnings = qbias::check(&assumed).warnings;
    assert_eq!(crate::common::kinds(&warnings), [WarningKind::Assumed; 2]);
    assert!(
        warnings[0].message.contains("\"pit\"") && warnings[1].message.contains("equally likely")
    );
    assert_eq!((assumed.states().len(), assumed.start_value()), (2, 2.0));
    let patient = assumed.with_discount(0.75).unwrap();
    assert_eq!((patient.start_value(), patient.assumptions()), (2.25, assumed.assumptions()));
    assert!(assumed.with_discount(1.5).is_err());

    let told = load_bytes(text.as_bytes(), |options| {
        (options.start, options.terminal) =
            (vec!["(0,1)=0.5".into(), "pit=0.5".into()], vec!["none".into()])
    })
    .unwrap();
    assert_eq!((told.states().len(), told.start_value(), told.assumptions().len()), (3, 1.0, 0));
    let trimmed = load_bytes(text.as_bytes(), |options| {
        (options.start, options.reachable_only) = (vec!["b".into()], true)
    })
    .unwrap();
    assert_eq!(trimmed.states(), ["b"]);
}

#[test]
fn a_terminated_row_ends_the_episode_even_in_a_state_that_has_rows() {
    let mdp = load("s,a,next,p,r,done\na,go,a,0.5,1,FALSE\na,go,a,0.5,3,TRUE\n").unwrap();
    assert_eq!(mdp.q_star(), [2.0 / 0.75]);
}

#[test]
fn what_is_ambiguous_names_its_flag() {
    let models = "idoutcome,s,a,next,p,r\n0,a,go,a,1,1\n1,a,go,a,1,2\n";
    assert_says(load(models), "--model");
    assert_eq!(
        load_bytes(models.as_bytes(), |options| options.model = Some("1".into())).unwrap().q_star(),
        [4.0]
    );
    assert_eq!(load(&models.replace("a,1,", "a,0.5,")).unwrap().q_star(), [3.0]);

    let thousand = "s;a;next;p;r\na;go;a;1;1.500\n";
    assert_says(load(thousand), "--decimal");
    assert_eq!(
        load_bytes(thousand.as_bytes(), |options| options.decimal = Some("comma".into()))
            .unwrap()
            .q_star(),
        [3000.0]
    );
    assert_says(load("s;a;next;p;r\n0,0;go;0,0;1;1.125\n"), "--decimal");
    assert!(
        load(&thousand.replace(";1;", ";1,0;")).unwrap().assumptions()[0].contains("thousands")
    );
    assert_says(load(CLEAN), "--terminal home");
    assert_says(load_bytes(CLEAN.as_bytes(), |options| options.discount = None), "--discount");
}

#[test]
fn a_fault_is_shown_on_its_line() {
    let text = CLEAN.replace("home", "café");
    for (from, to, line, phrase) in [
        ("0.75", "0.7", 2, "sum to 0.95"),
        ("1250.5", "n/a", 4, "not a number"),
        ("1250.5", "1250,5", 4, "needs quotes"),
        (",1,3\n", ",1", 5, "cut short"),
        ("1250.5", "\"1250.5", 4, "not closed"),
        (",reward", ",gain", 1, "`reward`"),
        (",reward", ",p", 1, "both"),
    ] {
        let error = load(&text.replace(from, to)).unwrap_err();
        assert!(error.line() == Some(line) && error.to_string().contains(phrase), "{error}");
    }
    let error =
        load_bytes(text.as_bytes(), |options| options.start = vec!["Zurich".into()]).unwrap_err();
    assert!(
        matches!(error.kind(), MdpErrorKind::UnknownState { suggestion: Some(name), .. } if name == "Zürich")
    );
    assert_says(
        load_bytes(text.as_bytes(), |options| options.axes = Some("sas".into())),
        "does not apply",
    );
}
