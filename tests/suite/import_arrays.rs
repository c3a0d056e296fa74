//! NumPy's files. The Python package's tests do the same with files that NumPy itself wrote.

use std::io::{Cursor, Write};

use qbias::ndarray::{ArrayD, IxDyn, array};
use qbias::{LoadOptions, Mdp, MdpError};

fn header(descr: &str, is_fortran: bool, shape: &[usize]) -> Vec<u8> {
    let shape: String = shape.iter().map(|length| format!("{length}, ")).collect();
    let text = format!(
        "{{'descr': '{descr}', 'fortran_order': {}, 'shape': ({shape}), }}\n",
        if is_fortran { "True" } else { "False" }
    );
    [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes()].concat()
}

pub fn npy_as(array: &ArrayD<f64>, descr: &str, is_fortran: bool) -> Vec<u8> {
    let element = |&x: &f64| match descr {
        "<f8" => x.to_le_bytes().to_vec(),
        ">f4" => (x as f32).to_be_bytes().to_vec(),
        _ => (x as i16).to_le_bytes().to_vec(),
    };
    let view = if is_fortran { array.t() } else { array.view() };
    header(descr, is_fortran, array.shape())
        .into_iter()
        .chain(view.iter().flat_map(element))
        .collect()
}

pub fn npy(array: &ArrayD<f64>) -> Vec<u8> {
    npy_as(array, "<f8", false)
}

pub fn npz(arrays: &[(&str, Vec<u8>)], is_compressed: bool) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let method = if is_compressed {
        zip::CompressionMethod::Deflated
    } else {
        zip::CompressionMethod::Stored
    };
    for (name, bytes) in arrays {
        zip.start_file(
            format!("{name}.npy"),
            zip::write::SimpleFileOptions::default().compression_method(method),
        )
        .unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// State 1 lacks its second action, and state 2 is terminal.
pub fn model() -> (ArrayD<f64>, ArrayD<f64>) {
    let transitions =
        array![[[0.1, 0.9, 0.0], [0.0, 0.0, 1.0]], [[0.0, 0.0, 1.0], [0.0; 3]], [[0.0; 3]; 2]];
    (transitions.into_dyn(), array![[-1.0, 2.0], [8.0, 0.0], [0.0, 0.0]].into_dyn())
}

fn load(bytes: &[u8], change: impl FnOnce(&mut LoadOptions)) -> Result<Mdp, MdpError> {
    let mut options = LoadOptions::default();
    options.discount = Some(0.5);
    change(&mut options);
    Mdp::from_bytes(bytes, "model", &options)
}

fn pair(transitions: &ArrayD<f64>, rewards: &ArrayD<f64>) -> Vec<u8> {
    npz(&[("P", npy(transitions)), ("R", npy(rewards))], false)
}

#[test]
fn every_layout_gives_the_values_worked_out_by_hand() {
    let (p, r) = model();
    let plain = load(&pair(&p, &r), |_| ()).unwrap();
    crate::common::assert_close(plain.q_star(), &[2.6 / 0.95, 2.0, 8.0], 1e-14, "Q*");

    let turned = |array: &ArrayD<f64>, axes: &[usize]| array.clone().permuted_axes(IxDyn(axes));
    let full = ArrayD::from_shape_fn(p.raw_dim(), |at| r[[at[0], at[1]]]);
    for bytes in [
        pair(&turned(&p, &[1, 0, 2]), &r),
        pair(&turned(&p, &[1, 0, 2]), &turned(&full, &[1, 0, 2])),
        pair(&turned(&p, &[0, 2, 1]), &turned(&r, &[1, 0])),
        npz(
            &[("transitions", npy_as(&p, ">f4", true)), ("Rewards", npy_as(&full, "<i2", true))],
            true,
        ),
        npz(&[("arr_0", npy(&r)), ("arr_1", npy(&p))], true),
    ] {
        assert_eq!(load(&bytes, |_| ()).unwrap(), plain);
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("r.npy"), npy(&r)).unwrap();
    assert_eq!(
        load(&npy(&p), |options| options.rewards = Some(folder.path().join("r.npy"))).unwrap(),
        plain
    );
    assert_eq!(
        load(&pair(&p, &array![0.0, 8.0, 0.0].into_dyn()), |_| ()).unwrap().q_star()[1..],
        [0.0, 8.0]
    );
}

#[test]
fn an_archive_may_give_the_discount_and_the_start() {
    let (p, r) = model();
    let arrays = [
        ("P", npy(&p)),
        ("R", npy(&r)),
        ("gamma", npy(&qbias::ndarray::arr0(0.25).into_dyn())),
        ("mu", npy(&array![0.0, 1.0, 0.0].into_dyn())),
    ];
    let mdp = load(&npz(&arrays, true), |options| options.discount = None).unwrap();
    let marked =
        npz(&[("P", npy(&p)), ("R", npy(&r)), ("terminal", npy(&array![1.0].into_dyn()))], true);
    assert_eq!(
        load(&marked, |options| options.terminal = vec!["none".into()]).unwrap().states(),
        ["0"]
    );
    assert_eq!((mdp.discount(), mdp.start_value(), mdp.assumptions().len()), (0.25, 8.0, 0));
}

#[test]
fn what_is_ambiguous_names_its_flag() {
    let says = |bytes: &[u8], flag: &str| {
        assert!(load(bytes, |_| ()).unwrap_err().to_string().contains(flag), "{flag}")
    };
    // The first index says where to go.
    let p = array![[[1.0, 0.0], [1.0, 0.0]], [[0.0, 1.0], [0.0, 1.0]]].into_dyn();
    let square = pair(&p, &array![1.0, 3.0].into_dyn());
    says(&square, "--axes");
    let q_star = |axes: &str| {
        load(&square, |options| options.axes = Some(axes.into())).unwrap().q_star().to_vec()
    };
    assert_eq!(
        (q_star("sas"), q_star("ass")),
        (vec![2.0, 2.0, 6.0, 6.0], vec![3.0, 4.0, 5.0, 6.0])
    );

    says(&npy(&p), "--rewards");
    says(&npz(&[("arr_0", npy(&p)), ("arr_1", npy(&p))], false), "--transitions");
    says(&pair(&ArrayD::from_elem(IxDyn(&[2, 1, 2, 1]), 1.0), &array![1.0].into_dyn()), "--model");
}

#[test]
fn a_file_that_is_cut_short_or_claims_too_much_is_refused() {
    let (p, r) = model();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("r.npy"), npy(&r)).unwrap();
    let with_rewards =
        |bytes: &[u8]| load(bytes, |options| options.rewards = Some(folder.path().join("r.npy")));
    let single = npy(&p);
    let archive = npz(&[("P", npy(&p)), ("R", npy(&r))], true);
    assert!((0..single.len()).all(|length| with_rewards(&single[..length]).is_err()));
    assert!((0..archive.len()).all(|length| load(&archive[..length], |_| ()).is_err()));

    // No machine could give the 80 petabytes that the first of these claims.
    for shape in [[100_000_000, 1, 100_000_000], [usize::MAX; 3]] {
        let liar = [header("<f8", false, &shape), vec![0; 64]].concat();
        for error in
            [with_rewards(&liar), load(&npz(&[("P", liar.clone()), ("R", npy(&r))], true), |_| ())]
        {
            assert!(error.unwrap_err().to_string().contains("cut short"));
        }
    }
    let pickled = with_rewards(&header("|O", false, &[1])).unwrap_err();
    assert!(pickled.to_string().contains("dtype"), "{pickled}");
}
