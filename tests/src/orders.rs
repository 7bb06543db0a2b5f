//! Replies of any size, for the benchmarks.

pub fn items(count: usize) -> String {
    let item =
        |n| format!(r#"{{"name": "Ceramic mug no. {n}", "quantity": {}, "price": {}.25}}"#, n % 9 + 1, 12 + n % 50);
    format!("[{}]", (0..count).map(item).collect::<Vec<_>>().join(", "))
}

pub fn order(count: usize) -> String {
    format!(r#"{{"id": "A-1042", "items": {}, "subtotal": 219.99, "discount": 5.0, "total": 214.99}}"#, items(count))
}

/// With prose, a fence, single quotes and trailing commas.
pub fn messy(json: &str) -> String {
    format!("Here is the order:\n```json\n{}\n```\nAnything else?", json.replace('"', "'").replace('}', ",}"))
}
