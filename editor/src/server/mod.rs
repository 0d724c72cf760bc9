//! The language server, on standard input and output.
//!
//! It keeps only the text of the open files. Each request checks its file afresh, with that file as the
//! main one. No Zyn code is ever run, `comptime` included.

mod analysis;
mod brackets;
mod completion;
mod diagnostics;
mod hover;
mod navigation;
mod positions;
mod rename;
mod signatures;
mod symbols;
mod workspace;

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as told, Notification as _};
use lsp_types::request::{self as asked, Request as _};
use lsp_types::{DocumentFormattingParams, Range, TextEdit};
use positions::Lines;
use serde_json::{Value, json};
use workspace::Workspace;
use zyn_check::{Files, Library};

use crate::Refusal;

/// Diagnostics wait for this pause in the typing.
const PAUSE: Duration = Duration::from_millis(30);

/// An error is a message for the user.
type Answer<T> = Result<Option<T>, String>;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Starting,
    Running,
    ShutDown,
}

struct Server<'a> {
    workspace: Workspace<'a>,
    phase: Phase,
    published: diagnostics::Published,
    is_stale: bool,
}

/// Serves one editor until it leaves, and tells whether it asked for a shutdown first.
pub fn serve(library: &dyn Library, disk: &dyn Files) -> io::Result<bool> {
    // Reading never waits for the server, so an editor that writes before it reads cannot block it.
    let (sender, inbox) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Some(message) = Message::read(&mut input).transpose()
            && sender.send(message).is_ok()
        {}
    });
    let workspace = Workspace::new(library, disk);
    let mut server =
        Server { workspace, phase: Phase::Starting, published: Default::default(), is_stale: false };
    loop {
        let next = if server.is_stale { inbox.recv_timeout(PAUSE) } else { inbox.recv().map_err(Into::into) };
        match next {
            Ok(message) => match message? {
                Message::Request(request) => send(server.answer(request))?,
                Message::Notification(news) if news.method == told::Exit::METHOD => break,
                Message::Notification(news) => _ = server.hear(news),
                Message::Response(_) => {}
            },
            Err(RecvTimeoutError::Timeout) => {
                server.is_stale = false;
                for params in server.published.refresh(&server.workspace) {
                    send(Notification::new(told::PublishDiagnostics::METHOD.to_owned(), params))?;
                }
            }
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    Ok(server.phase == Phase::ShutDown)
}

fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}

fn capabilities() -> Value {
    json!({
        "capabilities": {
            "positionEncoding": "utf-16",
            "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL, "save": true },
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "renameProvider": true,
            "documentSymbolProvider": true,
            "documentFormattingProvider": true,
            "completionProvider": { "triggerCharacters": ["."] },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        },
        "serverInfo": { "name": "zyn", "version": env!("CARGO_PKG_VERSION") },
    })
}

impl Server<'_> {
    fn answer(&mut self, request: Request) -> Response {
        let refuse =
            |code: ErrorCode, reason: &str| Response::new_err(request.id.clone(), code as i32, reason.into());
        match (self.phase, request.method.as_str()) {
            (Phase::Starting, asked::Initialize::METHOD) => {
                self.phase = Phase::Running;
                self.workspace.set_roots(&request.params);
                Response::new_ok(request.id, capabilities())
            }
            (Phase::Starting, _) => refuse(ErrorCode::ServerNotInitialized, "`initialize` must come first"),
            (Phase::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "the server has been shut down"),
            (_, asked::Shutdown::METHOD) => {
                (self.phase, self.is_stale) = (Phase::ShutDown, false);
                Response::new_ok(request.id, ())
            }
            (_, asked::HoverRequest::METHOD) => self.reply::<asked::HoverRequest>(request, hover::hover),
            (_, asked::GotoDefinition::METHOD) => {
                self.reply::<asked::GotoDefinition>(request, navigation::definition)
            }
            (_, asked::References::METHOD) => {
                self.reply::<asked::References>(request, navigation::references)
            }
            (_, asked::Rename::METHOD) => self.reply::<asked::Rename>(request, rename::rename),
            (_, asked::Completion::METHOD) => self.reply::<asked::Completion>(request, completion::complete),
            (_, asked::SignatureHelpRequest::METHOD) => {
                self.reply::<asked::SignatureHelpRequest>(request, signatures::help)
            }
            (_, asked::DocumentSymbolRequest::METHOD) => {
                self.reply::<asked::DocumentSymbolRequest>(request, symbols::outline)
            }
            (_, asked::Formatting::METHOD) => self.reply::<asked::Formatting>(request, formatting),
            (_, method) => refuse(ErrorCode::MethodNotFound, &format!("this server has no `{method}`")),
        }
    }

    fn reply<R: asked::Request>(
        &self,
        Request { id, params, .. }: Request,
        handler: fn(&Workspace, R::Params) -> Result<R::Result, String>,
    ) -> Response {
        match serde_json::from_value(params).map(|params| handler(&self.workspace, params)) {
            Ok(Ok(result)) => Response::new_ok(id, result),
            Ok(Err(reason)) => Response::new_err(id, ErrorCode::RequestFailed as i32, reason),
            Err(reason) => Response::new_err(id, ErrorCode::InvalidParams as i32, reason.to_string()),
        }
    }

    /// Nothing can be said in answer to one that is malformed.
    fn hear(&mut self, Notification { method, params }: Notification) -> serde_json::Result<()> {
        match method.as_str() {
            _ if self.phase != Phase::Running => return Ok(()),
            told::DidOpenTextDocument::METHOD => {
                let opened =
                    serde_json::from_value::<lsp_types::DidOpenTextDocumentParams>(params)?.text_document;
                self.workspace.set(opened.uri, opened.version, opened.text);
            }
            told::DidChangeTextDocument::METHOD => {
                let lsp_types::DidChangeTextDocumentParams { text_document, mut content_changes } =
                    serde_json::from_value(params)?;
                if let Some(change) = content_changes.pop() {
                    self.workspace.set(text_document.uri, text_document.version, change.text);
                }
            }
            told::DidCloseTextDocument::METHOD => {
                let closed = serde_json::from_value::<lsp_types::DidCloseTextDocumentParams>(params)?;
                self.workspace.close(&closed.text_document.uri);
            }
            told::DidSaveTextDocument::METHOD | told::DidChangeWatchedFiles::METHOD => {}
            _ => return Ok(()),
        }
        self.is_stale = true;
        Ok(())
    }
}

/// A file with syntax errors gets no edits, and no message either: it would come at every save.
fn formatting(workspace: &Workspace, params: DocumentFormattingParams) -> Answer<Vec<TextEdit>> {
    let (name, text) = workspace.document(&params.text_document.uri)?;
    match crate::format(&name, &text) {
        Ok(formatted) if formatted == text => Ok(Some(Vec::new())),
        Ok(formatted) => {
            let whole = Range::new(Default::default(), Lines::new(&text).position(text.len() as u32));
            Ok(Some(vec![TextEdit::new(whole, formatted)]))
        }
        Err(Refusal::Syntax(..)) => Ok(None),
        Err(Refusal::Unfaithful) => Err(Refusal::UNFAITHFUL.to_owned()),
    }
}
