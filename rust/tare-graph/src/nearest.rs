//! "Did you mean ...?"

const SUGGESTIONS: usize = 3;
const LEAST_SIMILARITY: f64 = 0.5;
/// Only this much of a name is compared, because the comparison is quadratic.
const COMPARED_CHARS: usize = 96;

/// A sentence, with a space before it, that names the candidates most like `wanted`. It is empty
/// if none is close.
pub fn suggest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let wanted = ending(wanted);
    let mut best: Vec<(f64, &str)> = Vec::new();
    for candidate in candidates {
        let score = similarity(&wanted, &ending(candidate));
        if score >= LEAST_SIMILARITY {
            best.push((score, candidate));
            best.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
            best.truncate(SUGGESTIONS);
        }
    }
    let names: Vec<_> = best.iter().map(|(_, name)| format!("'{name}'")).collect();
    if names.is_empty() { String::new() } else { format!(" Did you mean {}?", names.join(" or ")) }
}

fn ending(name: &str) -> String {
    let start = name.char_indices().rev().nth(COMPARED_CHARS - 1).map_or(0, |(at, _)| at);
    name[start..].to_lowercase()
}

/// A prefix left off or added is the commonest slip, so the last parts count almost as the whole.
fn similarity(a: &str, b: &str) -> f64 {
    fn last_part(name: &str) -> &str {
        name.rsplit('/').next().unwrap_or(name)
    }
    let whole = strsim::normalized_damerau_levenshtein(a, b);
    let last = strsim::normalized_damerau_levenshtein(last_part(a), last_part(b));
    whole.max(0.85 * last + 0.15 * whole)
}

#[cfg(test)]
mod tests {
    use super::suggest;

    #[test]
    fn suggests_names_with_a_typo_or_a_missing_prefix() {
        let names = ["model/logits", "model/word_ids", "model/transitions"];
        assert_eq!(suggest("logits", names), " Did you mean 'model/logits'?");
        assert!(suggest("model/wrod_ids", names).starts_with(" Did you mean 'model/word_ids'"));
        assert_eq!(suggest("zebra", names), "");
    }
}
