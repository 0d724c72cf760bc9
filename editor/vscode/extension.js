const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("zyn").get("path"), args: ["lsp"] };
  client = new LanguageClient("zyn", "Zyn", server, {
    documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "zyn" })),
    synchronize: { fileEvents: workspace.createFileSystemWatcher("**/*.zyn") },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
