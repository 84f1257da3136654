//! What a misspelt name was meant to be.

/// The candidate that is nearest to `name`, with how many edits away it is.
pub fn nearest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<(usize, &'a str)> {
    let distance = |other: &str| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
    candidates.into_iter().map(|candidate| (distance(candidate), candidate)).min()
}

/// "; did you mean `x`?", or nothing if there are no candidates.
pub fn hint<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, candidates).map_or_else(String::new, |(_, it)| format!("; did you mean `{it}`?"))
}
