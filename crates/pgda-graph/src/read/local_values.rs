//! Tells numbers and dates that are written as some country writes them.
//!
//! `1,250` and `01/02/2024` each have two readings, so such values are refused and never guessed at.

const MONTHS: &str = "january february march april may june july august september october november december";
/// The bytes of `September 30, 2024`.
const LONGEST_DATE: usize = 18;

pub(super) fn is_local_value(text: &str) -> bool {
    is_number(text) || is_date(text)
}

/// `1,250.5` or `1.250,5`
fn is_number(text: &str) -> bool {
    text.contains(',') && text.trim_start_matches('-').split([',', '.']).all(is_digits)
}

/// `31/01/24`, `2024/01/31` or `31 Jan 2024`
fn is_date(text: &str) -> bool {
    if text.len() > LONGEST_DATE || !text.ends_with(|last: char| last.is_ascii_digit()) {
        return false;
    }
    let is_year = |part: &str| is_digits(part) && (part.len() == 4 || part.len() == 2 && text.contains('/'));
    let is_day_or_month = |part: &str| match part.parse::<u8>() {
        Ok(number) => part.len() <= 2 && (1..=31).contains(&number),
        Err(_) => part.len() >= 3 && MONTHS.split(' ').any(|month| month.starts_with(&part.to_lowercase())),
    };
    let parts: Vec<_> = text.split(['/', '.', '-', ',', ' ']).filter(|part| !part.is_empty()).collect();
    let [first, middle, last] = parts[..] else { return false };
    is_day_or_month(middle) && (is_day_or_month(first) && is_year(last) || is_year(first) && is_day_or_month(last))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
