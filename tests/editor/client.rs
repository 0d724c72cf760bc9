//! An editor, as far as the server can tell.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Marks the cursor in a text.
const CURSOR: char = '$';

pub struct Client {
    server: Child,
    output: BufReader<ChildStdout>,
    folder: TempDir,
    /// Numbers the requests and the versions of documents.
    count: i32,
}

impl Client {
    pub fn new(files: &[(&str, &str)]) -> Client {
        let mut command = Command::new(env!("CARGO_BIN_EXE_zyn"));
        let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut client = Client { server, output, folder: crate::folder(files), count: 0 };
        assert_eq!(client.request("shutdown", Value::Null)["error"]["code"], -32002);
        let answer = client.request("initialize", json!({ "capabilities": {}, "rootUri": client.uri("") }));
        assert_eq!(answer["result"]["capabilities"]["hoverProvider"], true);
        client.notify("initialized", json!({}));
        client
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}/{name}", self.folder.path().display()).replace(' ', "%20").replace('é', "%C3%A9")
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let text = message.to_string();
        write!(self.server.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    }

    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut header = String::new();
            (0..2).for_each(|_| _ = self.output.read_line(&mut header).unwrap());
            let length = header.trim().strip_prefix("Content-Length: ").expect("the server has ended");
            let mut body = vec![0; length.parse().unwrap()];
            self.output.read_exact(&mut body).unwrap();
            let message = serde_json::from_slice(&body).unwrap();
            if is_wanted(&message) {
                return message;
            }
        }
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.count += 1;
        let id = self.count;
        self.send(json!({ "id": id, "method": method, "params": params }));
        self.receive(|message| message["id"] == id)
    }

    /// Opens a file and then types the text into it.
    pub fn edit(&mut self, name: &str, text: &str) {
        self.count += 1;
        let uri = self.uri(name);
        let opened = json!({ "uri": uri, "version": 0, "languageId": "zyn", "text": "" });
        self.notify("textDocument/didOpen", json!({ "textDocument": opened }));
        let changed = json!({ "uri": uri, "version": self.count });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": changed, "contentChanges": [{ "text": text }] }),
        );
    }

    /// The next that are published for a file, each as `line:column-line:column title`.
    pub fn diagnostics(&mut self, name: &str) -> Vec<String> {
        let uri = self.uri(name);
        let message =
            self.receive(|message| message["params"]["uri"] == uri && message["params"]["version"] != 0);
        let line = |it: &Value| {
            format!("{} {}", range(&it["range"]), it["message"].as_str().unwrap().lines().next().unwrap())
        };
        message["params"]["diagnostics"].as_array().unwrap().iter().map(line).collect()
    }

    /// Asks at the `$` in a text, and gives the result or the error's message.
    pub fn ask(&mut self, method: &str, name: &str, text: &str, mut params: Value) -> Value {
        let (before, after) = text.split_once(CURSOR).unwrap();
        self.edit(name, &[before, after].concat());
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        params["textDocument"] = json!({ "uri": self.uri(name) });
        params["position"] = json!({ "line": before.matches('\n').count(), "character": column });
        let answer = self.request(&format!("textDocument/{method}"), params);
        answer.get("result").unwrap_or(&answer["error"]["message"]).clone()
    }

    pub fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.server.wait();
    }
}

pub fn range(range: &Value) -> String {
    ["start", "end"].map(|end| format!("{}:{}", range[end]["line"], range[end]["character"])).join("-")
}
