//! Names as people get them wrong.

use rand::Rng;

/// The name with one letter dropped, added, changed or swapped with the next. `None` if it is too short to bear that.
pub(super) fn mistype(name: &str, rng: &mut impl Rng) -> Option<String> {
    let mut letters: Vec<char> = name.chars().collect();
    let (place, other) = (rng.random_range(0..letters.len().max(2) - 1), rng.random_range('a'..='z'));
    if letters.len() < 4 || !letters[place].is_alphabetic() {
        return None;
    }
    match rng.random_range(0..4) {
        0 => drop(letters.remove(place)),
        1 => letters.insert(place, other),
        2 => letters[place] = other,
        _ => letters.swap(place, place + 1),
    }
    Some(letters.into_iter().collect())
}

/// A name that is like these two and is neither: the start of one with the end of the other, by words or by letters.
pub(super) fn invent(own: &str, other: &str, rng: &mut impl Rng) -> String {
    let (start, end) = if rng.random() { (own, other) } else { (other, own) };
    match (start.split_once(' '), end.rsplit_once(' ')) {
        (Some((first, _)), Some((_, last))) if rng.random_ratio(2, 3) => format!("{first} {last}"),
        _ => {
            let half = |name: &str| name.chars().count() / 2;
            start.chars().take(half(start) + 1).chain(end.chars().skip(half(end))).collect()
        }
    }
}
