//! A reply as the Responses API streams it.

use serde_json::{Value, json};

use super::http::Response;
use super::reply::{Call, Reply, Usage};

pub fn response(reply: &Reply, serial: usize, _request: &Value) -> Response {
    let id = format!("resp_{serial}");
    let text = reply.text.iter().map(|text| {
        json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
    });
    let call = reply.call.iter().map(|call| {
        let (name, arguments) = match call {
            Call::Shell(command) => ("exec_command", json!({"cmd": command})),
            Call::Tool(name, input) => (*name, input.clone()),
        };
        let (namespace, name) = name.split_once('.').map_or((None, name), |(space, name)| (Some(space), name));
        json!({"type": "function_call", "call_id": format!("call_{serial}"), "namespace": namespace, "name": name, "arguments": arguments.to_string()})
    });
    let mut events = vec![json!({"type": "response.created", "response": {"id": id}})];
    events.extend(text.chain(call).map(|item| json!({"type": "response.output_item.done", "item": item})));
    events.push(json!({"type": "response.completed", "response": {"id": id, "usage": usage(reply.usage)}}));
    Response::events(events)
}

fn usage(tokens: Usage) -> Value {
    let input = tokens.prompt();
    json!({"input_tokens": input, "input_tokens_details": {"cached_tokens": tokens.cache_read},
        "output_tokens": tokens.output, "total_tokens": input + tokens.output})
}
