//! The arguments of steps, as JSON and as text.

use std::fmt;

use dashu_int::IBig;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

const MAX_DEPTH: usize = 2000;
/// Reading an integer takes more than linear time.
const MAX_WORD_BYTES: usize = 100_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Integer(IBig),
    /// A number with a point or an exponent, as it is written.
    Decimal(String),
    Boolean(bool),
    /// A string, or a member of an enumeration.
    Text(String),
    /// A constructor and its fields: `{"Pair": [1, 2]}` in JSON, and `Pair(1, 2)` as text.
    Data(String, Vec<Value>),
}

fn is_word_character(each: char) -> bool {
    each.is_alphanumeric() || matches!(each, '_' | '.' | ':' | '-')
}

fn of_word(word: &str) -> Value {
    let digits = word.strip_prefix('-').unwrap_or(word);
    let number = || digits.bytes().all(|each| each.is_ascii_digit()).then(|| word.parse().ok())?;
    let decimal = || serde_json::from_str::<f64>(word).ok().map(|_| Value::Decimal(word.into()));
    word.parse()
        .ok()
        .map(Value::Boolean)
        .or_else(|| number().map(Value::Integer))
        .or_else(decimal)
        .unwrap_or(Value::Text(word.into()))
}

pub fn write_list(values: &[Value], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    write!(f, "({})", values.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Integer(value) => value.fmt(f),
            Value::Decimal(text) => f.write_str(text),
            Value::Boolean(value) => value.fmt(f),
            Value::Text(text)
                if (1..=MAX_WORD_BYTES).contains(&text.len())
                    && text.chars().all(is_word_character)
                    && of_word(text) == *self =>
            {
                f.write_str(text)
            }
            Value::Text(text) => serde_json::Value::from(text.as_str()).fmt(f),
            Value::Data(constructor, fields) => f.write_str(constructor).and_then(|()| write_list(fields, f)),
        }
    }
}

/// Splits `name(arguments)`.
pub fn call(text: &str) -> Option<(&str, Vec<Value>)> {
    let (name, mut rest) = text.split_once('(')?;
    let arguments = list(&mut rest, ')', 0, of_text)?;
    rest.is_empty().then_some((name.trim_end(), arguments))
}

fn eat(rest: &mut &str, symbol: char) -> bool {
    rest.trim_start().strip_prefix(symbol).map(|after| *rest = after).is_some()
}

fn string(rest: &mut &str) -> Option<String> {
    let mut strings = serde_json::Deserializer::from_str(rest).into_iter();
    let string = strings.next()?.ok()?;
    *rest = &rest[strings.byte_offset()..];
    Some(string)
}

fn word<'t>(rest: &mut &'t str) -> Option<&'t str> {
    let length = rest.find(|each| !is_word_character(each) && each != '+').unwrap_or(rest.len());
    let word;
    (word, *rest) = rest.split_at(length);
    (1..=MAX_WORD_BYTES).contains(&length).then_some(word)
}

type Reader = fn(&mut &str, usize) -> Option<Value>;

/// From after the opening bracket to after the closing one.
fn list(rest: &mut &str, close: char, depth: usize, read: Reader) -> Option<Vec<Value>> {
    let mut values = Vec::new();
    while !eat(rest, close) {
        if depth == MAX_DEPTH || !values.is_empty() && !eat(rest, ',') {
            return None;
        }
        *rest = rest.trim_start();
        values.push(if rest.starts_with('"') { Value::Text(string(rest)?) } else { read(rest, depth + 1)? });
    }
    Some(values)
}

fn of_text(rest: &mut &str, depth: usize) -> Option<Value> {
    let word = word(rest)?;
    Some(if eat(rest, '(') { Value::Data(word.into(), list(rest, ')', depth, of_text)?) } else { of_word(word) })
}

fn of_json(rest: &mut &str, depth: usize) -> Option<Value> {
    if rest.starts_with('"') {
        return string(rest).map(Value::Text);
    }
    if !eat(rest, '{') {
        return word(rest).map(of_word).filter(|value| !matches!(value, Value::Text(_)));
    }
    let constructor = string(rest).filter(|_| eat(rest, ':') && eat(rest, '['))?;
    let fields = list(rest, ']', depth, of_json)?;
    eat(rest, '}').then_some(Value::Data(constructor, fields))
}

/// Only from JSON text, since no other reader keeps integers of any size.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        of_json(&mut Box::<RawValue>::deserialize(deserializer)?.get(), 0)
            .ok_or_else(|| D::Error::custom(r#"expected a number, a Boolean, a string or {"Constructor": [fields]}"#))
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Integer(_) | Value::Decimal(_) => {
                RawValue::from_string(self.to_string()).map_err(serde::ser::Error::custom)?.serialize(serializer)
            }
            Value::Boolean(value) => value.serialize(serializer),
            Value::Text(text) => text.serialize(serializer),
            Value::Data(constructor, fields) => serializer.collect_map([(constructor, fields)]),
        }
    }
}
