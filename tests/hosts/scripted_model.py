"""Run a real host against a scripted model, where loopback is the only network.

    unshare --net --map-root-user python scripted_model.py CALLS LOG COMMAND...

CALLS is a JSON list of [tool, arguments]. The model makes those calls in order, then says "Done."
Each request is added to LOG as a line. One server speaks the four hosted APIs that hosts use.
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8477  # fixed, since each run has a network of its own
URL = f"http://127.0.0.1:{PORT}"
REPLY = "Done."


def anthropic(call_id, tool, arguments):
    if tool:
        block = {"type": "tool_use", "id": call_id, "name": tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": REPLY}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{call_id}", "role": "assistant", "model": "scripted", "content": []}
    stop = {"stop_reason": "tool_use" if tool else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "type": "message", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_chat(call_id, tool, arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    call = {"index": 0, "id": call_id, "type": "function", "function": function}
    delta = {"role": "assistant", **({"tool_calls": [call]} if tool else {"content": REPLY})}
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if tool else "stop"}
    return [{"id": call_id, "model": "scripted", "choices": [choice]}]


def openai_responses(call_id, tool, arguments):
    if not tool:
        content = [{"type": "output_text", "text": REPLY}]
        item = {"type": "message", "role": "assistant", "content": content}
    elif isinstance(arguments, str):
        item = {"type": "custom_tool_call", "call_id": call_id, "name": tool, "input": arguments}
    else:
        item = {"type": "function_call", "call_id": call_id, "name": tool}
        item["arguments"] = json.dumps(arguments)
    return [
        {"type": "response.created", "response": {"id": call_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call_id}},
    ]


def gemini(call_id, tool, arguments):
    call = {"functionCall": {"id": call_id, "name": tool, "args": arguments}}
    content = {"role": "model", "parts": [call if tool else {"text": REPLY}]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


APIS = {
    "/messages": anthropic,
    "/chat/completions": openai_chat,
    "/responses": openai_responses,
    ":streamGenerateContent": gemini,
}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = self.path.partition("?")[0]
        api = next((api for ending, api in APIS.items() if route.endswith(ending)), None)
        if api is None:
            self.send_error(404)
            return
        with self.server.log.open("a") as log:
            print(json.dumps(request), file=log)
        # Hosts also ask for titles and summaries. Those requests offer no tools.
        calls = self.server.calls if request.get("tools") else []
        tool, arguments = calls.pop(0) if calls else (None, None)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(f"call_{len(calls)}_{tool}", tool, arguments):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def main(calls, log, *command):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    server.calls, server.log = json.loads(calls), Path(log)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return subprocess.run(command, stdin=subprocess.DEVNULL, timeout=150, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
