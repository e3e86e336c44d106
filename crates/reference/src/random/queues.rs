//! Random models that fill and empty one channel, which is longer and fuller than in the other random models.

use fastrand::Rng;

type Message = [u8; 2];

/// An fPromela model with the features `A` and `B`, which asserts what each use of a channel gives.
/// Those assertions hold and nothing blocks. The last statement fails for exactly the products with `B`.
pub fn queue(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let (capacity, mut messages) = (rng.usize(1..=12), Vec::<Message>::new());
    let mut text = format!(
        "typedef features {{ bool A; bool B }}\nfeatures f;\nchan c = [{capacity}] of {{ byte, short }};\n\
         active proctype p() {{\n  byte key; short load;\n"
    );
    for _ in 0..6 * capacity {
        let sends = messages.is_empty() || messages.len() < capacity && rng.u8(..5) < 3;
        text += &if sends { send(rng, &mut messages) } else { receive(rng, &mut messages) };
        let (length, key) = (messages.len(), rng.u8(..4));
        let [is_first, is_anywhere] =
            [1, length].map(|count| u8::from(messages.iter().take(count).any(|message| message[0] == key)));
        text += &format!(
            "  assert(len(c) == {length} && (c?[{key},_]) == {is_first} && (c??[{key},_]) == {is_anywhere});\n"
        );
    }
    text + "  assert(!f.B)\n}\n"
}

fn send(rng: &mut Rng, messages: &mut Vec<Message>) -> String {
    let (message @ [key, load], is_sorted) = ([rng.u8(..4), rng.u8(..)], rng.bool());
    let place = messages.iter().position(|other| is_sorted && *other > message);
    messages.insert(place.unwrap_or(messages.len()), message);
    format!("  c{}{key},{load} - f.A;\n", if is_sorted { "!!" } else { "!" })
}

fn receive(rng: &mut Rng, messages: &mut Vec<Message>) -> String {
    let wanted = rng.bool().then(|| messages[rng.usize(..messages.len())][0]);
    let place = messages.iter().position(|message| Some(message[0]) == wanted).unwrap_or(0);
    let [key, load] = messages[place];
    let (start, fields) = match wanted {
        Some(_) => (format!("key = {key}; c??"), "eval(key),load"),
        None => ("c?".to_owned(), "key,load"),
    };
    let check = format!("assert(key == {key} && load == {load} - f.A)");
    if rng.u8(..4) == 0 {
        return format!("  {start}<{fields}>; {check};\n");
    }
    messages.remove(place);
    format!("  {start}{fields}; {check};\n")
}
