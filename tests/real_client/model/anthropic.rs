//! A reply as the Messages API sends it.

use serde_json::{Value, json};

use super::http::Response;
use super::reply::{Call, Reply, Usage};

pub fn response(reply: &Reply, serial: usize, request: &Value) -> Response {
    let stop_reason = if reply.call.is_some() { "tool_use" } else { "end_turn" };
    let message = |content: Vec<Value>, stop_reason: Option<&str>, tokens| {
        json!({"type": "message", "id": format!("msg_{serial}"), "role": "assistant", "model": request["model"],
            "content": content, "stop_reason": stop_reason, "usage": usage(tokens)})
    };
    let blocks = blocks(reply, serial);
    if request["stream"] != true {
        return Response::json(200, message(blocks, Some(stop_reason), reply.usage));
    }
    // The output tokens are known only at the end, so a meter that reads the opening count is wrong.
    let opening = message(Vec::new(), None, Usage { output: 1, ..reply.usage });
    let mut events = vec![json!({"type": "message_start", "message": opening})];
    events.extend(blocks.into_iter().enumerate().flat_map(streamed));
    events.push(
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage(reply.usage)}),
    );
    events.push(json!({"type": "message_stop"}));
    Response::events(events)
}

fn blocks(reply: &Reply, serial: usize) -> Vec<Value> {
    let text = reply.text.iter().map(|text| json!({"type": "text", "text": text}));
    let call = reply.call.iter().map(|call| {
        let (name, input) = match call {
            Call::Shell(command) => ("Bash", json!({"command": command})),
            Call::Tool(name, input) => (*name, input.clone()),
        };
        json!({"type": "tool_use", "id": format!("toolu_{serial}"), "name": name, "input": input})
    });
    text.chain(call).collect()
}

/// A block opens empty, and its content follows as a delta.
fn streamed((index, mut block): (usize, Value)) -> [Value; 3] {
    let mut take = |key: &str, empty| block.get_mut(key).map(|content| std::mem::replace(content, empty));
    let delta = match take("input", json!({})) {
        Some(input) => json!({"type": "input_json_delta", "partial_json": input.to_string()}),
        None => json!({"type": "text_delta", "text": take("text", json!(""))}),
    };
    [
        json!({"type": "content_block_start", "index": index, "content_block": block}),
        json!({"type": "content_block_delta", "index": index, "delta": delta}),
        json!({"type": "content_block_stop", "index": index}),
    ]
}

fn usage(tokens: Usage) -> Value {
    json!({"input_tokens": tokens.input, "output_tokens": tokens.output,
        "cache_read_input_tokens": tokens.cache_read, "cache_creation_input_tokens": tokens.cache_write})
}
