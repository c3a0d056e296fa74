//! What `qbias algorithms` prints.

const HEADINGS: [(&str, &str); 3] = [
    (
        "method",
        "Methods, for --algorithm. Unless said otherwise, a step does Q(s, a) += α (r + γ v − Q(s, a)).",
    ),
    ("modifier", "Modifiers follow a method after `with`, as in 'double-q with target:20'."),
    ("policy", "Policies, for --policy."),
];

const FORMULAS: &str = "\
A formula is made of numbers, actions, and rows with a value for each action of s′.
  q                     the row in the table that is being updated
  others                the mean row of the other tables
  q_mean, q_min, q_max  the mean, least and largest over all tables
  pi                    the behaviour policy's probabilities
  n, and each state     the row of the entries' updates so far, or of that state
  + - * / ^, abs, exp, log, sqrt, max(x, y), min(x, y)   element by element
  max, min, mean, sum, logsumexp                         of one row: a number
  argmax, argmin                                         of one row: an action, for row[action]
  name = EXPR;                                           a definition for what follows
So formula:sum(pi*q) is Expected SARSA, and formula:2:others[argmax(q)] is Double Q-learning.
In `state` and `step`, the names are numbers of the updated entry: delta, reward, q, n, alpha and the states.
";

pub fn list(as_json: bool) -> String {
    let spellings = crate::spellings();
    if as_json {
        return format!("{}\n", serde_json::json!({ "format": 1, "algorithms": spellings }));
    }
    let width = spellings.iter().map(|spelling| spelling.example.len()).max().unwrap_or_default();
    let mut text = String::new();
    for (kind, heading) in HEADINGS {
        text += &format!("{heading}\n");
        for spelling in spellings.iter().filter(|spelling| spelling.kind == kind) {
            text += &format!("  {:width$}  {}\n", spelling.example, spelling.rule);
        }
        text += "\n";
    }
    text + FORMULAS
}
