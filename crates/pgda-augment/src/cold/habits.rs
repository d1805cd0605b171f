//! How often questions do each thing: a guess, which training questions correct.

use pgda_sexpr::{Expr, Role};

use crate::context::Context;

/// The guess counts for as much as this many training questions.
const GUESS: f64 = 8.0;

/// Each is a probability.
pub(super) struct Habits {
    /// Goes from an object to its subjects.
    pub backward: f64,
    /// Starts from a class, and names no entity.
    pub unnamed: f64,
    /// Describes what it starts from, with a further hop or a superlative.
    pub further: f64,
    // These are for a set with several members.
    pub conjunction: f64,
    pub superlative: f64,
    pub comparison: f64,
    pub count: f64,
    /// A negation, sum or mean; and again for a question of yes or no.
    pub rarity: f64,
}

fn has(form: &Expr, test: &dyn Fn(&Expr) -> bool) -> bool {
    test(form) || form.children().into_iter().any(|child| has(child, test))
}

impl Habits {
    pub(super) fn learn(context: &Context<'_>) -> Self {
        let (training, schema) = (&context.training, context.inputs.schema);
        // `scale` turns a share of all questions into one of those where the choice arises.
        let share = |guess: f64, scale: f64, test: &dyn Fn(&Expr) -> bool| {
            let seen = training.iter().filter(|known| test(&known.form)).count() as f64;
            ((seen * scale + guess * GUESS) / (training.len() as f64 + GUESS)).min(0.7)
        };
        let is_inner_set = |set: &Expr| match set {
            Expr::Join(relation, _) => !schema.leads_to_mediator(&pgda_graph::Hop::of_join(relation)),
            _ => {
                matches!(set, Expr::Superlative { .. })
                    || set.conjuncts().iter().any(|part| matches!(part, Expr::Class(_)))
            }
        };
        // With no classes there is no noun for the subjects, so they are seldom asked for, and chains take their place.
        let (backward, further) =
            if schema.classes().iter().all(|class| class.is_metadata) { (0.15, 0.65) } else { (0.42, 0.48) };
        Self {
            backward: share(backward, 1.0, &|form| {
                has(form, &|part| matches!(part, Expr::Join(relation, _) if !relation.reversed))
            }),
            unnamed: share(0.1, 1.0, &|form| form.names(Role::Entity).is_empty()),
            further: share(further, 1.5, &|form| {
                has(form, &|part| matches!(part, Expr::Join(_, set) if is_inner_set(set)))
            }),
            conjunction: share(0.16, 2.0, &|form| form.names(Role::Entity).len() > 1),
            superlative: share(0.25, 1.5, &|form| has(form, &|part| matches!(part, Expr::Superlative { .. }))),
            comparison: share(0.1, 1.5, &|form| has(form, &|part| matches!(part, Expr::Compare { .. }))),
            count: share(0.22, 2.0, &|form| matches!(form, Expr::Count(_))),
            rarity: share(0.03, 1.0, &|form| {
                has(form, &|part| matches!(part, Expr::Except(..) | Expr::Aggregate { .. } | Expr::Ask(_)))
            }),
        }
    }
}
