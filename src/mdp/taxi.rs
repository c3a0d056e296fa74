//! Dietterich's Taxi (2000), with the states, numbers and rain of Gymnasium's Taxi-v4.

use serde::Deserialize;

use super::limits::check_fraction;
use super::{Mdp, MdpError, Transition};

/// A row and a column, from the top left.
type Square = (i32, i32);

const SIDE: i32 = 5;
/// Where passengers wait and want to go: red, green, yellow and blue.
const STANDS: [Square; 4] = [(0, 0), (0, 4), (4, 0), (4, 3)];
/// The squares that have a wall on their east side.
const WALLS: [Square; 6] = [(0, 1), (1, 1), (3, 0), (3, 2), (4, 0), (4, 2)];
const MOVES: [(&str, Square); 4] =
    [("south", (1, 0)), ("north", (-1, 0)), ("east", (0, 1)), ("west", (0, -1))];
/// The passenger's place after the four stands.
const IN_TAXI: usize = 4;
const END: &str = "delivered";

/// The rewards of a step, of a pickup or drop-off where none is possible, and of a delivery.
const STEP: f64 = -1.0;
const MISTAKE: f64 = -10.0;
const DELIVERY: f64 = 20.0;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Taxi {
    #[serde(default)]
    pub name: String,
    pub discount: f64,
    /// The probability that a move which is not blocked goes at a right angle instead, half to each side.
    #[serde(default)]
    slip: f64,
    #[serde(default)]
    pub features: Option<super::features::WrittenFeatures>,
}

#[derive(Clone, Copy)]
struct State {
    taxi: Square,
    passenger: usize,
    destination: usize,
}

impl State {
    /// Its number in Gymnasium.
    fn name(self) -> String {
        let square = (self.taxi.0 * SIDE + self.taxi.1) as usize;
        ((square * (IN_TAXI + 1) + self.passenger) * STANDS.len() + self.destination).to_string()
    }

    /// After a step in this direction; `None` if a wall or the edge is in the way.
    fn moved(self, (down, right): Square) -> Option<Self> {
        let (row, column) = self.taxi;
        let taxi = (row + down, column + right);
        let is_inside = (0..SIDE).contains(&taxi.0) && (0..SIDE).contains(&taxi.1);
        let crosses_wall = right != 0 && WALLS.contains(&(row, column.min(taxi.1)));
        (is_inside && !crosses_wall).then_some(Self { taxi, ..self })
    }
}

impl Taxi {
    /// It has the 400 states in which the passenger has not arrived.
    pub fn build(&self) -> Result<Mdp, MdpError> {
        check_fraction(self.slip, || "`slip`".into()).map_err(|kind| kind.in_field("slip"))?;
        let mut states = Vec::new();
        for square in 0..SIDE * SIDE {
            for passenger in 0..=IN_TAXI {
                for destination in (0..STANDS.len()).filter(|&stand| stand != passenger) {
                    states.push(State {
                        taxi: (square / SIDE, square % SIDE),
                        passenger,
                        destination,
                    });
                }
            }
        }
        let starts = states.iter().filter(|state| state.passenger != IN_TAXI).count();
        let mut builder = Mdp::builder(&self.name, self.discount).terminal(END);
        for state in states {
            if state.passenger != IN_TAXI {
                builder = builder.start(state.name(), 1.0 / starts as f64);
            }
            builder.transitions.extend(self.moves(state));
            builder.transitions.extend([pickup(state), drop_off(state)]);
        }
        builder.build()
    }

    fn moves(&self, state: State) -> Vec<Transition> {
        let mut transitions = Vec::new();
        for (action, (down, right)) in MOVES {
            let slip = if state.moved((down, right)).is_some() { self.slip } else { 0.0 };
            let ways = [
                ((down, right), 1.0 - slip),
                ((-right, down), slip / 2.0),
                ((right, -down), slip / 2.0),
            ];
            for (direction, probability) in ways {
                if probability > 0.0 {
                    let next = state.moved(direction).unwrap_or(state);
                    transitions.push(
                        Transition::new(state.name(), action, next.name(), probability)
                            .reward(STEP),
                    );
                }
            }
        }
        transitions
    }
}

fn pickup(state: State) -> Transition {
    let to = |next: State| Transition::new(state.name(), "pickup", next.name(), 1.0);
    if STANDS.get(state.passenger) == Some(&state.taxi) {
        to(State { passenger: IN_TAXI, ..state }).reward(STEP)
    } else {
        to(state).reward(MISTAKE)
    }
}

/// At a wrong stand the passenger gets out, and waits there.
fn drop_off(state: State) -> Transition {
    let to = |next: String| Transition::new(state.name(), "dropoff", next, 1.0);
    match STANDS.iter().position(|&stand| stand == state.taxi && state.passenger == IN_TAXI) {
        Some(stand) if stand == state.destination => to(END.to_owned()).reward(DELIVERY),
        Some(stand) => to(State { passenger: stand, ..state }.name()).reward(STEP),
        None => to(state.name()).reward(MISTAKE),
    }
}
