//! An MDP as a RON file that gives the very same numbers.

use std::fmt::{self, Write};

use crate::mdp::{Mdp, Outcome};
use crate::sa::Noise;

/// As RON reads it back, with anything that a terminal would act on escaped.
pub(in crate::mdp) fn quoted(name: &str) -> String {
    format!("{name:?}")
}

pub(in crate::mdp) fn noise(noise: Noise) -> String {
    match noise {
        Noise::None => "None".to_owned(),
        Noise::Normal { sd } => format!("Normal(sd: {sd:?})"),
        Noise::Uniform { half_width } => format!("Uniform(half_width: {half_width:?})"),
        Noise::Coin { size } => format!("Coin(size: {size:?})"),
    }
}

/// Numbers that become exactly `law` when they are divided by their sum, as a file's are. Those of 15 digits come
/// first, since they are mostly what somebody once typed.
fn undivided(law: &[f64]) -> Option<Vec<f64>> {
    let short = law.iter().map(|p| format!("{p:.14e}").parse().unwrap_or(*p)).collect();
    [short, law.to_vec()].into_iter().find(|numbers: &Vec<f64>| {
        let sum: f64 = numbers.iter().sum();
        numbers.iter().zip(law).all(|(number, p)| number / sum == *p)
    })
}

impl Mdp {
    /// A RON file from which [`Mdp::from_ron`] makes an equal MDP, bit for bit. A grid stays a `Grid`, and anything
    /// else becomes a `Table`. What was assumed stands at the top as comments.
    pub fn to_ron(&self) -> String {
        let mut text = self.without_features_to_ron();
        if let Some(features) = &self.features {
            text.truncate(text.len() - ")\n".len());
            features.write(self, &mut text).expect("a string takes any text");
            text += ")\n";
        }
        text
    }

    pub(in crate::mdp) fn without_features_to_ron(&self) -> String {
        let mut text: String =
            self.assumptions().iter().map(|assumption| format!("// {assumption}\n")).collect();
        match &self.origin.grid {
            Some(grid) => text += &grid.ron,
            None => self.write_table(&mut text).expect("a string takes any text"),
        }
        text
    }

    fn write_table(&self, out: &mut String) -> fmt::Result {
        let dynamics = self.dynamics();
        let of_entry = |entry| dynamics.outcomes(entry).iter().map(|o| o.probability).collect();
        let laws: Vec<Vec<f64>> = [dynamics.start.iter().map(|&(_, p)| p).collect()]
            .into_iter()
            .chain((0..dynamics.entries()).map(of_entry))
            .collect();
        let undivided: Option<Vec<Vec<f64>>> = laws.iter().map(|law| undivided(law)).collect();
        writeln!(
            out,
            "Table(\n    name: {},\n    discount: {:?},",
            quoted(self.name()),
            self.discount()
        )?;
        if undivided.is_none() {
            writeln!(out, "    exact: true,")?;
        }
        let laws = undivided.unwrap_or(laws);
        let start = dynamics
            .start
            .iter()
            .zip(&laws[0])
            .map(|(&(state, _), p)| format!("{}: {p:?}", quoted(&self.states()[state])));
        write_list(out, "start", ['{', '}'], start.collect())?;
        let (terminal, mut ends) = self.ends();
        if !terminal.is_empty() {
            write_list(
                out,
                "terminal",
                ['[', ']'],
                terminal.iter().map(|name| quoted(name)).collect(),
            )?;
        }
        writeln!(out, "    transitions: [")?;
        for (entry, (state, action)) in self.entries().enumerate() {
            for (Outcome { reward, noise: own, next, .. }, p) in
                dynamics.outcomes(entry).iter().zip(&laws[entry + 1])
            {
                let next = next.map_or_else(
                    || &terminal[ends.next().unwrap_or(0)],
                    |next| &self.states()[next],
                );
                write!(
                    out,
                    "        (state: {}, action: {}, next: {}, prob: {p:?}",
                    quoted(state),
                    quoted(action),
                    quoted(next)
                )?;
                if reward.to_bits() != 0 {
                    write!(out, ", reward: {reward:?}")?;
                }
                if *own != Noise::None {
                    write!(out, ", noise: {}", noise(*own))?;
                }
                writeln!(out, "),")?;
            }
        }
        writeln!(out, "    ],\n)")
    }
}

/// On one line if it is short, and else an item to a line.
pub(in crate::mdp) fn write_list(
    out: &mut String,
    field: &str,
    [open, close]: [char; 2],
    items: Vec<String>,
) -> fmt::Result {
    /// Leaves the line within 100 columns.
    const SHORT: usize = 80;
    match items.join(", ") {
        line if line.len() <= SHORT && field != "map" => {
            writeln!(out, "    {field}: {open}{line}{close},")
        }
        _ => writeln!(
            out,
            "    {field}: {open}\n        {},\n    {close},",
            items.join(",\n        ")
        ),
    }
}
