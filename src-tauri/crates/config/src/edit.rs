//! Changes to the settings text that leave comments, order and other keys as they were.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::errors::ParseError;
use serde_json::Value;

/// An object in the settings.
pub struct Editor(CstObject);

impl Editor {
    pub(crate) fn apply(text: &str, edit: impl FnOnce(&Self)) -> Result<String, ParseError> {
        let root = CstRootNode::parse(text, &ParseOptions::default())?;
        edit(&Self(root.object_value_or_set()));
        Ok(root.to_string())
    }

    /// The object at `path`, made if it is not there.
    pub fn at(&self, path: &[&str]) -> Self {
        Self(path.iter().fold(self.0.clone(), |object, name| object.object_value_or_set(name)))
    }

    /// The item with this `id` in the list `name`, made if it is not there.
    pub fn item(&self, name: &str, id: &str) -> Option<Self> {
        let list = self.0.array_value_or_set(name);
        let id_of = |item: &CstObject| item.get("id")?.value()?.as_string_lit()?.decoded_value().ok();
        let mut items = list.elements().into_iter().filter_map(|item| item.as_object());
        let found = items.find(|item| id_of(item).as_deref() == Some(id));
        found.or_else(|| list.append(input(serde_json::json!({"id": id}))).as_object()).map(Self)
    }

    pub fn remove(&self, path: &[&str]) {
        let Some((name, parents)) = path.split_last() else { return };
        let parent = parents.iter().try_fold(self.0.clone(), |object, name| object.object_value(name));
        parent.and_then(|parent| parent.get(name)).into_iter().for_each(|property| property.remove());
    }

    /// Removes the value at `path`, and returns it.
    pub fn take(&self, path: &[&str]) -> Option<Value> {
        let (name, parents) = path.split_last()?;
        let parent = parents.iter().try_fold(self.0.clone(), |object, name| object.object_value(name))?;
        let value = parent.get(name)?.value()?.to_serde_value();
        self.remove(path);
        value
    }

    /// Removes the items of the list `name` whose `field` is `id`, and returns them.
    pub fn take_items(&self, name: &str, field: &str, id: &str) -> Vec<Value> {
        let items = self.0.array_value(name).map(|list| list.elements()).unwrap_or_default();
        let is_wanted = |item: &Value| item[field].as_str().is_some_and(|found| found.eq_ignore_ascii_case(id));
        items
            .into_iter()
            .filter_map(|item| item.to_serde_value().filter(is_wanted).inspect(|_| item.remove()))
            .collect()
    }

    /// Removes `text` from the list `name`.
    pub fn remove_texts(&self, name: &str, text: &str) {
        let items = self.0.array_value(name).map(|list| list.elements()).unwrap_or_default();
        items
            .into_iter()
            .filter(|item| item.to_serde_value().is_some_and(|value| value == text))
            .for_each(|item| item.remove());
    }

    /// Changes only what differs between `old` and `new`, so that the rest keeps its comments.
    pub fn replace(&self, name: &str, old: &Value, new: &Value) {
        match (old.as_object(), new.as_object()) {
            _ if old == new => {}
            (Some(before), Some(after)) => {
                let object = self.at(&[name]);
                before.keys().filter(|field| !after.contains_key(*field)).for_each(|field| object.remove(&[field]));
                after.iter().for_each(|(field, value)| object.replace(field, &old[field], value));
            }
            _ => self.set(name, new.clone()),
        }
    }

    pub fn push(&self, name: &str, item: Value) {
        self.0.array_value_or_set(name).append(input(item));
    }

    /// Applies a JSON merge patch, in which a list whose items all have an `id` merges by it.
    pub fn merge(&self, patch: &Value) {
        for (name, value) in patch.as_object().into_iter().flatten() {
            match value {
                Value::Null => self.remove(&[name]),
                Value::Object(_) => self.at(&[name]).merge(value),
                Value::Array(items) if !items.is_empty() && items.iter().all(|item| item["id"].is_string()) => {
                    let merged = |item: &Value| self.item(name, item["id"].as_str()?).map(|known| known.merge(item));
                    items.iter().for_each(|item| _ = merged(item));
                }
                _ => self.set(name, value.clone()),
            }
        }
    }

    /// Adds what is absent from `fields`, at any depth, and leaves what is there.
    pub fn fill(&self, fields: &serde_json::Map<String, Value>) {
        for (name, value) in fields {
            match (self.0.get(name), self.0.object_value(name), value) {
                (None, ..) => self.set(name, value.clone()),
                (_, Some(object), Value::Object(inner)) => Self(object).fill(inner),
                _ => {}
            }
        }
    }

    /// As `set`, but the parts that stay the same are not touched, and so keep their comments.
    pub fn assign(&self, name: &str, value: &Value) {
        if !self.0.get(name).and_then(|property| property.value()).is_some_and(|old| mend(&old, value)) {
            self.set(name, value.clone());
        }
    }

    pub fn set(&self, name: &str, value: impl Into<Value>) {
        let value = input(value.into());
        match self.0.get(name) {
            Some(property) => property.set_value(value),
            None => drop(self.0.append(name, value)),
        }
    }
}

/// What `Editor::merge` would make of `object`.
pub fn merged(object: &Value, patch: &Value) -> Value {
    let edited = Editor::apply(&object.to_string(), |root| root.merge(patch));
    edited.ok().and_then(|text| crate::parse_json5(&text)).unwrap_or_default()
}

/// Makes `old` into `new` from within. Returns false where it must be replaced as a whole.
fn mend(old: &CstNode, new: &Value) -> bool {
    match (old.as_object(), old.as_array(), new) {
        (Some(object), _, Value::Object(fields)) => {
            let properties = object.properties().into_iter();
            let gone =
                properties.filter(|property| !property.decoded_name().is_some_and(|name| fields.contains_key(&name)));
            gone.for_each(|property| property.remove());
            fields.iter().for_each(|(name, field)| Editor(object.clone()).assign(name, field));
        }
        (_, Some(list), Value::Array(items)) => {
            let is_kept = |element: &CstNode| element.to_serde_value().is_some_and(|old| items.contains(&old));
            for (at, item) in items.iter().enumerate() {
                let rest = list.elements().split_off(at);
                match rest.iter().position(|element| element.to_serde_value().as_ref() == Some(item)) {
                    Some(same) => rest.into_iter().take(same).for_each(CstNode::remove),
                    None if rest.first().is_some_and(|next| !is_kept(next) && mend(next, item)) => {}
                    None => drop(list.insert(at, input(item.clone()))),
                }
            }
            list.elements().into_iter().skip(items.len()).for_each(CstNode::remove);
        }
        _ => return old.to_serde_value().as_ref() == Some(new),
    }
    true
}

fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(fields.into_iter().map(|(k, v)| (k, input(v))).collect()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn assigning_keeps_the_comments_of_what_stays() {
        let text =
            "{ a: {\n // on b\n b: 1,\n gone: 2,\n list: [\n 'x',\n 'y', // on y\n {\n // on n\n n: 1 },\n ] } }";
        let wanted = json!({"b": 5, "list": ["w", "y", {"n": 2}, "z"], "new": {"c": true}});
        let edited = Editor::apply(text, |root| root.assign("a", &wanted)).unwrap();
        assert_eq!(json5::from_str::<Value>(&edited).unwrap()["a"], wanted);
        assert!(["on b", "on y", "on n"].iter().all(|comment| edited.contains(comment)), "{edited}");
    }
}
