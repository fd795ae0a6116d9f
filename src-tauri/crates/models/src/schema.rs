//! Other programs' JSON Schemas, reduced to what every provider accepts. One schema that a provider
//! refuses would fail every turn, and the tool checks its own arguments anyway.

use serde_json::{Map, Value, json};

use crate::ToolSpec;

const TYPES: [&str; 7] = ["object", "array", "string", "number", "integer", "boolean", "null"];
const BOUNDS: [&str; 2] = ["minimum", "maximum"];
/// Servers that build a grammar from the schema fail on many of these, so they are told in words.
const IN_WORDS: &str = "format pattern default exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems";
const MAX_DEPTH: usize = 10;
/// References can multiply a small schema without end.
const MAX_NODES: usize = 1000;
const MAX_NAME: usize = 64;
const MAX_DESCRIPTION_BYTES: usize = 4096;

impl ToolSpec {
    /// `name` must be valid already. Pass a call's arguments through `own_arguments`.
    pub fn foreign(name: String, description: &str, schema: &Value) -> Self {
        let mut root = flat_root(schema);
        let renamed = renamed(&root);
        let sent_name =
            |own: &str| renamed.iter().find(|(_, known)| known == own).map_or(own, |(sent, _)| sent).to_owned();
        let properties = members(&root["properties"]).map(|(own, schema)| (sent_name(own), schema.clone()));
        root["properties"] = properties.collect::<Map<_, _>>().into();
        for required in root.get_mut("required").and_then(Value::as_array_mut).into_iter().flatten() {
            *required = sent_name(required.as_str().unwrap_or_default()).into();
        }
        let description = match creel_session::text::prefix(description.trim(), MAX_DESCRIPTION_BYTES) {
            "" => name.clone(),
            given => given.into(),
        };
        Self { name, description, parameters: root }
    }
}

/// A call's arguments, under the names that the tool's own `schema` gives them.
pub fn own_arguments(schema: &Value, arguments: &Value) -> Result<Map<String, Value>, String> {
    if !arguments.is_object() && !arguments.is_null() {
        return Err("The arguments are not a JSON object; they may have been cut off.".into());
    }
    let renamed = renamed(&flat_root(schema));
    let own_name = |sent: &str| renamed.iter().find(|(known, _)| known == sent).map_or(sent, |(_, own)| own).to_owned();
    Ok(members(arguments).map(|(sent, value)| (own_name(sent), value.clone())).collect())
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The arguments whose names Anthropic refuses, each after the name that is sent in its place.
fn renamed(root: &Value) -> Vec<(String, String)> {
    let mut renamed: Vec<(String, String)> = Vec::new();
    for (own, _) in members(&root["properties"]) {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        if own.chars().all(is_plain) && (1..=MAX_NAME).contains(&own.len()) {
            continue;
        }
        let stem: String = own.chars().take(MAX_NAME - 5).map(|c| if is_plain(c) { c } else { '_' }).collect();
        let is_free = |name: &String| {
            !name.is_empty() && root["properties"].get(name).is_none() && renamed.iter().all(|(sent, _)| sent != name)
        };
        let sent = [stem.clone()].into_iter().chain((2..).map(|count| format!("{stem}_{count}"))).find(is_free);
        renamed.extend(sent.map(|sent| (sent, own.clone())));
    }
    renamed
}

/// An object with no alternatives: their properties become optional ones of its own.
fn flat_root(schema: &Value) -> Value {
    let reduced = Reducer { root: schema, entered: vec!["#"], nodes: 0 }.reduce(schema, 0);
    let mut properties = reduced["properties"].as_object().cloned().unwrap_or_default();
    for (name, schema) in items(&reduced["anyOf"]).flat_map(|branch| members(&branch["properties"])) {
        let known = properties.entry(name).or_insert_with(|| schema.clone());
        if known != schema {
            let mut choices = known["anyOf"].as_array().cloned().unwrap_or_else(|| vec![known.clone()]);
            choices.extend((!choices.contains(schema)).then(|| schema.clone()));
            *known = json!({"anyOf": choices});
        }
    }
    let mut root = json!({"type": "object", "properties": properties});
    for kept in ["required", "additionalProperties"] {
        reduced.get(kept).into_iter().for_each(|value| root[kept] = value.clone());
    }
    root
}

struct Reducer<'a> {
    root: &'a Value,
    /// The references that are being written out.
    entered: Vec<&'a str>,
    nodes: usize,
}

impl<'a> Reducer<'a> {
    /// Always an object. What cannot be kept allows anything.
    fn reduce(&mut self, schema: &'a Value, depth: usize) -> Value {
        self.nodes += 1;
        if depth > MAX_DEPTH || self.nodes > MAX_NODES {
            return json!({});
        }
        let mut kept = self.own_keywords(schema, depth);
        if let Some(reference) = schema["$ref"].as_str()
            && let Some(target) = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer))
        {
            if self.entered.contains(&reference) {
                absorb(&mut kept, &Value::from_iter(kind(target).map(|kind| ("type", kind))));
            } else {
                self.entered.push(reference);
                absorb(&mut kept, &self.reduce(target, depth));
                self.entered.pop();
            }
        }
        items(&schema["allOf"]).for_each(|part| absorb(&mut kept, &self.reduce(part, depth + 1)));
        let known: Vec<_> = members(&kept["properties"]).map(|(name, _)| name).collect();
        let is_required =
            |name: &&String| items(&kept["required"]).chain(items(&schema["required"])).any(|it| it == *name);
        let required: Vec<_> = known.into_iter().filter(is_required).cloned().collect();
        if !required.is_empty() {
            kept["required"] = required.into();
        }
        if kept["type"] == "array" || items(&kept["type"]).any(|kind| kind == "array") {
            absorb(&mut kept, &json!({"items": {}}));
        }
        if items(&kept["enum"]).next().is_some() && items(&kept["enum"]).all(Value::is_string) {
            absorb(&mut kept, &json!({"type": "string"}));
        }
        kept
    }

    fn own_keywords(&mut self, schema: &'a Value, depth: usize) -> Value {
        let mut kept = Map::new();
        let mut keep = |keyword: &str, value: Option<Value>| kept.extend(value.map(|value| (keyword.into(), value)));
        let mut inner = |schema| self.reduce(schema, depth + 1);
        keep("type", kind(schema));
        keep("description", description(schema));
        let mut choices = Vec::new();
        for choice in items(&schema["enum"]).chain(schema.get("const")) {
            choices.extend((!choices.contains(choice)).then(|| choice.clone()));
        }
        keep("enum", (!choices.is_empty()).then(|| choices.into()));
        BOUNDS.into_iter().for_each(|bound| keep(bound, schema.get(bound).filter(|value| value.is_number()).cloned()));
        let properties = schema["properties"].as_object();
        keep("properties", properties.map(|all| all.iter().map(|(name, schema)| (name, inner(schema))).collect()));
        let rest = &schema["additionalProperties"];
        keep(
            "additionalProperties",
            if rest.is_object() { Some(inner(rest)) } else { (rest == true).then(|| rest.clone()) },
        );
        keep("items", schema.get("items").filter(|each| each.is_object()).map(&mut inner));
        let places: Vec<_> = items(&schema["items"]).chain(items(&schema["prefixItems"])).map(&mut inner).collect();
        keep("items", (!places.is_empty()).then(|| json!({"anyOf": places})));
        let branches: Vec<_> = items(&schema["anyOf"]).chain(items(&schema["oneOf"])).map(&mut inner).collect();
        keep("anyOf", (!branches.is_empty()).then(|| branches.into()));
        kept.into()
    }
}

fn kind(schema: &Value) -> Option<Value> {
    let named: Vec<_> = items(&schema["type"]).chain([&schema["type"]]).filter_map(Value::as_str).collect();
    let is_named = |kind: &&str| named.iter().any(|name| name.eq_ignore_ascii_case(kind));
    match TYPES.into_iter().filter(is_named).collect::<Vec<_>>()[..] {
        [] => schema["properties"].is_object().then(|| "object".into()),
        [only] => Some(only.into()),
        ref several => Some(several.into()),
    }
}

fn description(schema: &Value) -> Option<Value> {
    let told = IN_WORDS.split(' ').filter_map(|keyword| match &schema[keyword] {
        Value::Null => None,
        Value::String(text) if !text.is_empty() => Some(format!("{keyword}: {text}")),
        other => Some(format!("{keyword}: {other}")),
    });
    let told =
        Some(told.collect::<Vec<_>>()).filter(|told| !told.is_empty()).map(|told| format!("({})", told.join("; ")));
    let words: Vec<_> = schema["description"].as_str().into_iter().chain(told.as_deref()).collect();
    (!words.is_empty()).then(|| creel_session::text::prefix(&words.join(" "), MAX_DESCRIPTION_BYTES).into())
}

/// Adds what `part` demands to `schema`, whose own word wins.
fn absorb(schema: &mut Value, part: &Value) {
    for (keyword, value) in members(part) {
        match (keyword.as_str(), &mut schema[keyword]) {
            (_, absent @ Value::Null) => *absent = value.clone(),
            ("required", Value::Array(names)) => names.extend(items(value).cloned()),
            ("properties", Value::Object(known)) => {
                members(value).for_each(|(name, property)| absorb(known.entry(name).or_insert(json!({})), property));
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent(schema: Value) -> Value {
        ToolSpec::foreign("tool".into(), "", &schema).parameters
    }

    #[test]
    fn references_are_written_out_and_a_circle_ends() {
        let node = json!({"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}}, "required": ["next"]});
        let first = json!({"$ref": "#/$defs/node", "description": "The head"});
        let schema = json!({"$defs": {"node": node}, "properties": {"first": first, "lost": {"$ref": "other.json"}}});
        let next = json!({"type": "object"});
        let first =
            json!({"description": "The head", "type": "object", "properties": {"next": next}, "required": ["next"]});
        assert_eq!(sent(schema), json!({"type": "object", "properties": {"first": first, "lost": {}}}));
    }

    #[test]
    fn references_that_multiply_stay_small() {
        let level = |at: usize| {
            let below: Value =
                (0..9).map(|name| (name.to_string(), json!({"$ref": format!("#/d/{}", at + 1)}))).collect();
            json!({"properties": below})
        };
        let schema = json!({"$ref": "#/d/0", "d": (0..30).map(level).collect::<Value>()});
        assert!(sent(schema).to_string().len() < 30_000);
    }

    #[test]
    fn alternatives_at_the_root_become_one_object() {
        let branch =
            |kind: &str| json!({"properties": {"by": {"const": kind}, kind: {"type": "string"}}, "required": [kind]});
        let by = json!({"anyOf": [{"enum": ["id"], "type": "string"}, {"enum": ["name"], "type": "string"}]});
        let properties = json!({"by": by, "id": {"type": "string"}, "name": {"type": "string"}});
        assert_eq!(
            sent(json!({"oneOf": [branch("id"), branch("name")]})),
            json!({"type": "object", "properties": properties})
        );
    }

    #[test]
    fn a_free_form_object_stays_open() {
        let properties = json!({"any": {"type": "object"}, "open": {"type": "object", "additionalProperties": true}});
        assert_eq!(sent(json!({"properties": properties}))["properties"], properties);
    }

    #[test]
    fn a_malformed_schema_gives_a_valid_one() {
        let written =
            json!({"a": {"type": "ARRAY", "required": true}, "b": {"type": "int", "minimum": "1", "enum": []}, "c": 7});
        let properties = json!({"a": {"type": "array", "items": {}}, "b": {}, "c": {}});
        let expected = json!({"type": "object", "properties": properties, "required": ["a"]});
        assert_eq!(sent(json!({"properties": written, "required": ["a", "a", "gone"]})), expected);
        assert_eq!(sent(json!("nonsense")), json!({"type": "object", "properties": {}}));
    }

    #[test]
    fn an_argument_is_renamed_for_the_provider_and_back_for_the_tool() {
        let schema = json!({"properties": {"$top": {}, "_top": {}}, "required": ["$top"]});
        let expected = json!({"type": "object", "properties": {"_top_2": {}, "_top": {}}, "required": ["_top_2"]});
        assert_eq!(sent(schema.clone()), expected);
        let own = own_arguments(&schema, &json!({"_top_2": 1, "_top": 2})).unwrap();
        assert_eq!(Value::from(own), json!({"$top": 1, "_top": 2}));
    }
}
