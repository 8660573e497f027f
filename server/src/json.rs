//! JSON that is handled as text, so that it passes unchanged.

/// What is between the braces of a JSON object.
pub fn members_of(object: &str) -> &str {
    let inner = object.trim().strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    inner.unwrap_or_default().trim()
}
