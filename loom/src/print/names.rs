//! Distinct names for values and blocks.

use crate::parse::is_name;
use hashbrown::HashSet;

/// Each of `wanted` after `sigil`. One that is taken, or is no valid name, becomes an unused number.
pub fn distinct<'a>(sigil: char, wanted: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut taken = HashSet::new();
    let kept: Vec<_> = wanted.map(|name| (is_name(name) && taken.insert(name)).then_some(name)).collect();
    let mut numbers = (0u64..).map(|number| number.to_string()).filter(|number| !taken.contains(number.as_str()));
    kept.into_iter()
        .map(|name| format!("{sigil}{}", name.map(String::from).or_else(|| numbers.next()).unwrap_or_default()))
        .collect()
}
