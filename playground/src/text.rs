//! Changes a scenario's text as `--set` would change the scenario, and leaves its comments and its layout alone.

use serde_json::Value;
use threadpool_sim::web;
use toml_edit::{DocumentMut, InlineTable, Item, Table};

/// Nothing, if the text has an error or no place for one of the keys.
pub fn set(text: &str, sets: &[(String, String)]) -> Option<String> {
    let (before, after) = web::change(text, sets).ok()?;
    let mut document: DocumentMut = text.parse().ok()?;
    for (key, _) in after.as_object()?.iter().filter(|(_, value)| value.is_object()) {
        document.entry(key).or_insert(Item::Table(Table::new()));
    }
    patch(document.as_item_mut(), &before, &after)?;
    Some(document.to_string())
}

fn patch(item: &mut Item, before: &Value, after: &Value) -> Option<()> {
    match (before, after) {
        _ if before == after => {}
        (_, Value::Object(entries)) if item.is_table_like() => {
            let table = item.as_table_like_mut()?;
            let old_keys = before.as_object().into_iter().flatten().map(|(key, _)| key);
            old_keys
                .filter(|key| !entries.contains_key(*key))
                .for_each(|key| _ = table.remove(key));
            for (key, value) in entries {
                match table.get_mut(key) {
                    Some(inner) => patch(inner, &before[key], value)?,
                    None => _ = table.insert(key, Item::Value(inline(value)?)),
                }
            }
            // The space before the closing brace belongs to the value that was last.
            if entries.keys().any(|key| before[key].is_null()) {
                item.as_inline_table_mut()
                    .filter(|own| !own.to_string().contains('#'))
                    .map(InlineTable::fmt);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (place, (old, new)) in old.iter().zip(new).enumerate() {
                patch(item.get_mut(place)?, old, new)?;
            }
        }
        _ => {
            let mut value = inline(after)?;
            item.as_value().inspect(|old| *value.decor_mut() = old.decor().clone());
            *item = Item::Value(value);
        }
    }
    Some(())
}

fn inline(value: &Value) -> Option<toml_edit::Value> {
    web::inline(value).parse().ok()
}
