//! Which axis of an array is the state, the action and the next state.

use super::npy::{Array, shape_of};
use super::{malformed, needs_option, wrong_option};
use crate::mdp::{LoadOptions, MdpError};
use crate::message::{Message, message, option, option_with};

/// For each axis, its place in (state, action, next state).
type Order = &'static [usize];

const SAS: Order = &[0, 1, 2];
const ASS: Order = &[1, 0, 2];
const SSA: Order = &[0, 2, 1];

/// The names of `--axes`, each with that of the order in which the state and the next state are swapped. Of two s, the
/// second is the next state; an n is the next state too. Only the first three are tried without the flag.
const ORDERS: [(&str, Order, &str); 6] = [
    ("sas", SAS, "nas"),
    ("ass", ASS, "ans"),
    ("ssa", SSA, "nsa"),
    ("nas", &[2, 1, 0], "sas"),
    ("ans", &[1, 2, 0], "ass"),
    ("nsa", &[2, 0, 1], "ssa"),
];

/// An array that is indexed by (state, action, next state), whatever its own axes are.
pub(super) struct View<'a> {
    array: &'a Array,
    /// The index along a first axis that tells models apart.
    model: Option<usize>,
    order: Order,
}

impl View<'_> {
    /// An axis of length 1 serves every index.
    pub fn get(&self, place: [usize; 3]) -> f64 {
        let mut index = [0; 4];
        let own = self.model.into_iter().chain(self.order.iter().map(|&axis| place[axis]));
        for ((index, own), &length) in index.iter_mut().zip(own).zip(self.array.shape()) {
            *index = if length == 1 { 0 } else { own };
        }
        self.array.get(&index)
    }

    /// Whether the array has an axis, longer than 1, for this place of (state, action, next state).
    pub fn varies_with(&self, place: usize) -> bool {
        let lengths = &self.array.shape()[usize::from(self.model.is_some())..];
        self.order.iter().zip(lengths).any(|(&axis, &length)| axis == place && length > 1)
    }
}

pub(super) struct Axes<'a> {
    pub states: usize,
    pub actions: usize,
    pub transitions: View<'a>,
    pub rewards: View<'a>,
    /// The value of `--axes` that swaps the state and the next state.
    pub swapped: &'static str,
    pub assumptions: Vec<Message>,
}

impl<'a> Axes<'a> {
    pub fn of(
        transitions: &'a Array,
        rewards: &'a Array,
        options: &LoadOptions,
    ) -> Result<Self, MdpError> {
        let (model, shape) = choose_model(transitions.shape(), options)?;
        let (given, has_actions_first) = parse_axes(options)?;
        let (order, swapped) = choose_order(shape, given)?;
        let sizes = [0, 1, 2].map(|place| length_of(shape, order, place));
        let [states, actions, _] = sizes;

        if model.is_some()
            && rewards.shape() == [transitions.shape()[0], states]
            && rewards.shape()[0] > 1
        {
            return Err(malformed(format!(
                "the rewards' shape {} may be by model and state, or the same for all models; give them four axes, as the transitions have",
                shape_of(rewards.shape())
            )));
        }
        let has_models = rewards.shape().len() == 4
            || model.is_some() && rewards.shape().len() == 3 && rewards.shape() != shape;
        let (own_model, own_shape) = match (model, rewards.shape()) {
            (Some(_), [models, rest @ ..]) if has_models && *models == transitions.shape()[0] => {
                (model, rest)
            }
            (_, all) => (None, all),
        };
        let two_axes: Order = if has_actions_first { &[1, 0] } else { &[0, 1] };
        let candidates = [order, SAS, ASS, SSA, two_axes, &[1, 0], &[0]];
        let own_order = reward_order(own_shape, sizes, &candidates).ok_or_else(|| {
            malformed(format!(
                "the rewards have the shape {}, but for {states} states and {actions} actions they need that of the transitions, (S, A) or (S,)",
                shape_of(rewards.shape())
            ))
        })?;
        let rewards = View { array: rewards, model: own_model, order: own_order };

        let mut assumptions = Vec::new();
        let says_one_order = options.axes.as_ref().is_some_and(|text| !text.contains(','));
        if order == ASS && own_order.len() == 2 && states == actions && says_one_order {
            assumptions.push(message![
                "The rewards were taken as (state, action). ",
                option_with("axes", "ass,as"),
                " takes them as (action, state)."
            ]);
        }
        if own_order.len() == 1 {
            assumptions.push("A state's reward was taken as paid on leaving it. Rewards of the transitions' shape can say otherwise.".to_owned().into());
        } else if states > 1 && !rewards.varies_with(0) {
            assumptions.push(format!(
                "The rewards of shape {} were broadcast as NumPy does, and so are the same from every state. A reward for leaving each state has the shape ({states},).",
                shape_of(own_shape)
            ).into());
        }
        let transitions = View { array: transitions, model, order };
        Ok(Self { states, actions, transitions, rewards, swapped, assumptions })
    }
}

/// The length of the axis that stands for this place of (state, action, next state).
fn length_of(shape: &[usize], order: Order, place: usize) -> usize {
    shape[order.iter().position(|&own| own == place).unwrap_or_default()]
}

/// The order that `--axes` names, and whether it says that rewards with two axes are (action, state).
fn parse_axes(options: &LoadOptions) -> Result<(Option<&'static str>, bool), MdpError> {
    let Some(text) = &options.axes else { return Ok((None, false)) };
    let letters = text.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    let (name, has_actions_first) = match letters.as_str() {
        "assas" => ("ass", true),
        "asssa" | "asn" => ("ass", false),
        "san" => ("sas", false),
        "sna" => ("ssa", false),
        other => (other, false),
    };
    match ORDERS.iter().find(|(known, ..)| *known == name) {
        Some(&(name, ..)) => Ok((Some(name), has_actions_first)),
        None => Err(wrong_option(
            "axes",
            text,
            "sas, ass or ssa; or nas, ans or nsa, where the next state n comes before the state s",
        )),
    }
}

/// The one order that suits the shape, and the name of the order with the state and the next state swapped.
fn choose_order(shape: &[usize], given: Option<&str>) -> Result<(Order, &'static str), MdpError> {
    let mut fitting = Vec::new();
    for (name, order, swapped) in ORDERS {
        let is_tried = given.map_or(!name.contains('n'), |given| given == name);
        if is_tried && length_of(shape, order, 0) == length_of(shape, order, 2) {
            fitting.push((order, swapped));
        }
    }
    match fitting[..] {
        [] => Err(malformed(message![
            format!("the transitions have the shape {}, which is not ", shape_of(shape)),
            match given {
                Some(_) => message!["the one that ", option("axes"), " says"],
                None => message!["(S, A, S), (A, S, S) or (S, S, A)"],
            }
        ])),
        [_, _, ..] if shape[0] > 1 => Err(needs_option(
            format!(
                "there are as many states as actions, so the shape {} does not tell the order of the axes",
                shape_of(shape)
            ),
            message![
                option_with("axes", "sas"),
                " for (state, action, next state), ",
                option_with("axes", "ass"),
                " for (action, state, next state), or ",
                option_with("axes", "ssa"),
                " for (state, next state, action)"
            ],
        )),
        [first, ..] => Ok(first),
    }
}

/// The first candidate that fits the rewards' shape exactly, or else the first that fits if axes of length 1 are broadcast.
fn reward_order(shape: &[usize], sizes: [usize; 3], candidates: &[Order]) -> Option<Order> {
    let fits = |order: Order, may_broadcast: bool| {
        order.len() == shape.len()
            && order
                .iter()
                .zip(shape)
                .all(|(&place, &length)| length == sizes[place] || may_broadcast && length == 1)
    };
    let exact = candidates.iter().find(|order| fits(order, false));
    exact.or_else(|| candidates.iter().find(|order| fits(order, true))).copied()
}

/// The model, where a first axis of four tells several apart, and the other three lengths.
fn choose_model<'a>(
    shape: &'a [usize],
    options: &LoadOptions,
) -> Result<(Option<usize>, &'a [usize]), MdpError> {
    match (shape, &options.model) {
        ([_, _, _], None) => Ok((None, shape)),
        ([_, _, _], Some(_)) => Err(malformed(message![
            option("model"),
            " chooses along the first of four axes, but the transitions have three"
        ])),
        ([1, rest @ ..], None) if rest.len() == 3 => Ok((Some(0), rest)),
        ([models, _, _, _], None) => Err(needs_option(
            format!("the transitions have the shape {}, as for {models} models", shape_of(shape)),
            message![option("model"), ", as in ", option_with("model", 0)],
        )),
        ([models, _, _, _], Some(text)) => match text.trim().parse::<usize>() {
            Ok(model) if model < *models => Ok((Some(model), &shape[1..])),
            _ => Err(wrong_option("model", text, &format!("from 0 to {}", models - 1))),
        },
        _ => Err(malformed(message![
            format!("the transitions have the shape {}, ", shape_of(shape)),
            "but need three axes, as in (S, A, S), or must be integers that give the next state for \
             (S, A); if these are the rewards, give them with ",
            option("rewards")
        ])),
    }
}
