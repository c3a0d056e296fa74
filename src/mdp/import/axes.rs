//! Which axis of an array is the state, the action and the next state.

use super::npy::{Array, shape_of};
use super::{malformed, unsettled};
use crate::mdp::{LoadOptions, MdpError};

/// For each axis, its place in (state, action, next state).
type Order = &'static [usize];

const ORDERS: [(&str, Order); 3] = [("sas", &[0, 1, 2]), ("ass", &[1, 0, 2]), ("ssa", &[0, 2, 1])];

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

    pub fn is_by_state(&self) -> bool {
        self.order.len() == 1
    }
}

pub(super) struct Axes<'a> {
    pub states: usize,
    pub actions: usize,
    pub transitions: View<'a>,
    pub rewards: View<'a>,
    pub assumption: Option<String>,
}

impl<'a> Axes<'a> {
    pub fn of(
        transitions: &'a Array,
        rewards: &'a Array,
        options: &LoadOptions,
    ) -> Result<Self, MdpError> {
        let (model, shape) = choose_model(transitions.shape(), options)?;
        let given = options
            .axes
            .as_ref()
            .map(|text| text.to_lowercase().replace(|c: char| !c.is_alphabetic(), ""));
        let (given, is_flipped) = match given.as_deref() {
            Some("assas") => (Some("ass"), true),
            Some("asssa") => (Some("ass"), false),
            other => (other, false),
        };
        if given.is_some_and(|given| ORDERS.iter().all(|(name, _)| *name != given)) {
            return Err(malformed(format!(
                "--axes is {:?}, but must be sas, ass or ssa",
                options.axes.as_deref().unwrap_or_default()
            )));
        }
        let length = |order: Order, axis: usize| {
            shape[order.iter().position(|&own| own == axis).unwrap_or_default()]
        };
        let fitting: Vec<Order> = ORDERS
            .iter()
            .filter(|(name, order)| {
                given.is_none_or(|given| given == *name) && length(order, 0) == length(order, 2)
            })
            .map(|&(_, order)| order)
            .collect();
        let order = match fitting[..] {
            [] => {
                return Err(malformed(format!(
                    "the transitions have the shape {}, which is not {}",
                    shape_of(shape),
                    given.map_or(
                        "(S, A, S), (A, S, S) or (S, S, A)",
                        |_| "the one that --axes says"
                    )
                )));
            }
            [_, _, ..] if shape[0] > 1 => {
                let cause = format!(
                    "there are as many states as actions, so the shape {} does not tell the order of the axes",
                    shape_of(shape)
                );
                return Err(unsettled(
                    cause,
                    "--axes sas for (state, action, next state), or --axes ass for (action, state, next state)",
                ));
            }
            [order, ..] => order,
        };
        let sizes = [length(order, 0), length(order, 1), length(order, 2)];

        if model.is_some()
            && rewards.shape() == [transitions.shape()[0], sizes[0]]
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
        let candidates: [Order; 7] = [
            order,
            ORDERS[0].1,
            ORDERS[1].1,
            ORDERS[2].1,
            if is_flipped { &[1, 0] } else { &[0, 1] },
            &[1, 0],
            &[0],
        ];
        let fits = |own: Order, may_spread: bool| {
            own.len() == own_shape.len()
                && own.iter().zip(own_shape).all(|(&axis, &length)| {
                    length == sizes[axis] || may_spread && length == 1 && axis > 0
                })
        };
        let own_order = [false, true].into_iter().find_map(|may_spread| candidates.into_iter().find(|own| fits(own, may_spread))).ok_or_else(|| {
            malformed(format!("the rewards have the shape {}, but for {} states and {} actions they need that of the transitions, (S, A) or (S,)", shape_of(rewards.shape()), sizes[0], sizes[1]))
        })?;
        let is_open = order == ORDERS[1].1
            && own_order.len() == 2
            && sizes[0] == sizes[1]
            && options.axes.as_ref().is_some_and(|text| !text.contains(','));
        Ok(Self {
            states: sizes[0],
            actions: sizes[1],
            transitions: View { array: transitions, model, order },
            rewards: View { array: rewards, model: own_model, order: own_order },
            assumption: is_open.then(|| "The rewards were taken as (state, action). --axes ass,as takes them as (action, state).".to_owned()),
        })
    }
}

/// The model, where a first axis of four tells several apart, and the other three lengths.
fn choose_model<'a>(
    shape: &'a [usize],
    options: &LoadOptions,
) -> Result<(Option<usize>, &'a [usize]), MdpError> {
    match (shape, &options.model) {
        ([_, _, _], None) => Ok((None, shape)),
        ([_, _, _], Some(_)) => Err(malformed(
            "--model chooses along the first of four axes, but the transitions have three",
        )),
        ([1, rest @ ..], None) if rest.len() == 3 => Ok((Some(0), rest)),
        ([models, _, _, _], None) => Err(unsettled(
            format!("the transitions have the shape {}, as for {models} models", shape_of(shape)),
            "--model, as in --model 0",
        )),
        ([models, _, _, _], Some(text)) => match text.trim().parse::<usize>() {
            Ok(model) if model < *models => Ok((Some(model), &shape[1..])),
            _ => {
                Err(malformed(format!("--model is {text:?}, but must be from 0 to {}", models - 1)))
            }
        },
        _ => Err(malformed(format!(
            "the transitions have the shape {}, but need three axes, as in (S, A, S); if these are the rewards, give them with --rewards",
            shape_of(shape)
        ))),
    }
}
