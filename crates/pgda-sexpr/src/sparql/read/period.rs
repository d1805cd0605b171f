//! Pairs of date tests that a form says in one: `TC`, and a range that is one year.

use crate::{Comparison, Expr, Literal, Magnitude, Name, Relation, Time, Vocabulary};

/// Takes each pair "has a start and none early enough", "has an end and none late enough" out of what
/// is removed from a set, and returns the relation and time of its `TC`.
pub(super) fn take_times(removed: &mut Vec<Expr>, vocabulary: &Vocabulary) -> Vec<(Name, Time)> {
    let mut times = Vec::new();
    let mut first = 0;
    while first < removed.len() {
        let mut later = first + 1..removed.len();
        match later.find_map(|second| Some((second, time_of(&removed[first], &removed[second], vocabulary)?))) {
            Some((second, time)) => {
                removed.remove(second);
                removed.remove(first);
                times.push(time);
            }
            None => first += 1,
        }
    }
    times
}

/// The relation of the first test names the `TC`.
fn time_of(first: &Expr, second: &Expr, vocabulary: &Vocabulary) -> Option<(Name, Time)> {
    let (first, second) = (failing(first)?, failing(second)?);
    let ((start, _, latest), (end, _, earliest)) = match (first.1, second.1) {
        (Comparison::LessOrEqual, Comparison::GreaterOrEqual) => (first, second),
        (Comparison::GreaterOrEqual, Comparison::LessOrEqual) => (second, first),
        _ => return None,
    };
    if vocabulary.period(first.0.as_str()) != (start.as_str().into(), end.as_str().into()) {
        return None;
    }
    let time = if earliest.magnitude()?.to_string() != latest.magnitude()?.to_string() {
        Time::At(whole_year(&[(Comparison::GreaterOrEqual, earliest), (Comparison::LessOrEqual, latest)])?)
    } else if vocabulary.date_of(&Time::Now).text == latest.text {
        Time::Now
    } else {
        Time::At(latest.clone())
    };
    Some((first.0.clone(), time))
}

/// The parts of `(EXCEPT (HAS r) (op r date))`.
fn failing(form: &Expr) -> Option<(&Name, Comparison, &Literal)> {
    let Expr::Except(dated, passing) = form else { return None };
    let (Expr::Has(relation @ Relation { reversed: false, .. }), Expr::Compare { op, path, bound }) =
        (&**dated, &**passing)
    else {
        return None;
    };
    let Expr::Literal(date) = &**bound else { return None };
    (path.steps() == std::slice::from_ref(relation)).then_some((&relation.name, *op, date))
}

/// The year, if these two tests on one date say no more than that it lies in that year.
pub(super) fn whole_year(tests: &[(Comparison, &Literal)]) -> Option<Literal> {
    let bound = |wanted| tests.iter().find(|(op, _)| *op == wanted).and_then(|(_, date)| date.magnitude());
    let is = |date: Magnitude, year, fields: [u8; 2]| date.scalar() == year && date.fields() == fields;
    let from = bound(Comparison::GreaterOrEqual)?;
    let year = from.scalar();
    let ends = bound(Comparison::LessOrEqual).is_some_and(|last| is(last, year, [12, 31]))
        || bound(Comparison::Less).is_some_and(|next| is(next, year + 1.0, [1, 1]));
    Literal::bare(&year.to_string()).filter(|_| tests.len() == 2 && is(from, year, [1, 1]) && ends)
}
