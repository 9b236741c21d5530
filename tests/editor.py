"""An editor for tests and benchmarks: pygls's client, with one `leoflow lsp` behind it."""

import ast
import asyncio
import re
import sys
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.uris import to_fs_path

PATIENCE_SECONDS = 120


class Editor:
    def __init__(self, start=("-m", "leoflow_compiler")):
        self.loop = asyncio.new_event_loop()
        self.client = LanguageClient("tests", "1")
        self.texts, self.versions, self.published = {}, {}, {}
        self.history, self.messages = [], []
        self._news = asyncio.Event()

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.published[Path(to_fs_path(params.uri))] = params
            self.history.append(params)
            self._news.set()

        @self.client.feature(types.WINDOW_SHOW_MESSAGE)
        def shown(params):
            self.messages.append(params.message)

        @self.client.feature(types.WORKSPACE_APPLY_EDIT)
        def apply_edit(params):
            self.apply(params.edit)
            return types.ApplyWorkspaceEditResult(applied=True)

        self.wait(self.client.start_io(sys.executable, "-P", *start, "lsp"))
        self.pid = self.client._server.pid
        self.ask("initialize", types.InitializeParams(capabilities=types.ClientCapabilities()))
        self.client.initialized(types.InitializedParams())

    def wait(self, awaitable, seconds=PATIENCE_SECONDS):
        return self.loop.run_until_complete(asyncio.wait_for(awaitable, seconds))

    def ask(self, method, params):
        async def request():
            return await self.client.protocol.send_request_async(method, params)

        return self.wait(request())

    def quit(self):
        self.ask("shutdown", None)
        self.client.exit(None)
        self.wait(self.client.stop())
        self.loop.close()

    def type(self, path, text):
        """Opens the file if it has to."""
        self.texts[path] = text
        version = self.versions[path] = self.versions.get(path, 0) + 1
        if version == 1:
            item = types.TextDocumentItem(path.as_uri(), "python", version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(version=version, uri=path.as_uri())
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def close(self, path):
        del self.texts[path], self.versions[path]
        document = types.TextDocumentIdentifier(path.as_uri())
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(document))

    def diagnostics(self, path, *rules, seconds=PATIENCE_SECONDS):
        """Waits until the file's present version has findings of just these rules."""

        def has_arrived():
            last = self.published.get(path)
            is_current = last and last.version == self.versions.get(path)
            return is_current and sorted(one.code for one in last.diagnostics) == sorted(rules)

        async def arrival():
            while not has_arrived():
                self._news.clear()
                await self._news.wait()

        try:
            self.wait(arrival(), seconds)
        except TimeoutError:
            raise AssertionError(f"expected {rules}, and got {self.published.get(path)}") from None
        return self.published[path].diagnostics

    def at(self, path, before):
        """The document, and the position just after the first `before` in it."""
        text = self.texts[path]
        lines = text[: text.index(before) + len(before)].split("\n")
        position = types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)
        return {"text_document": types.TextDocumentIdentifier(path.as_uri()), "position": position}

    def apply(self, workspace_edit):
        for change in workspace_edit.document_changes:
            if isinstance(change, types.CreateFile):
                Path(to_fs_path(change.uri)).touch()
                continue
            path = Path(to_fs_path(change.text_document.uri))
            text = self.texts.get(path) or path.read_bytes().decode()
            for edit in reversed(change.edits):
                text = edited(text, edit)
            self.type(path, text)

    def actions(self, path, diagnostic):
        document = types.TextDocumentIdentifier(path.as_uri())
        params = types.CodeActionParams(document, diagnostic.range, types.CodeActionContext([]))
        return self.ask("textDocument/codeAction", params)

    def take_fix(self, path, diagnostic, title):
        [action] = [one for one in self.actions(path, diagnostic) if one.title.startswith(title)]
        if isinstance(action, types.CodeAction):
            return self.apply(action.edit)
        # This client reads an action that holds a command as a bare command, named by that command's repr.
        held = ast.literal_eval(action.command)
        return self.ask(
            "workspace/executeCommand", types.ExecuteCommandParams(held["command"], held["arguments"])
        )

    def complete(self, path, before):
        found = self.ask("textDocument/completion", types.CompletionParams(**self.at(path, before)))
        return {item.label: item for item in found.items}

    def hover(self, path, before):
        return self.ask("textDocument/hover", types.HoverParams(**self.at(path, before))).contents.value


def edited(text, edit):
    lines = re.split(r"(?<=\n)", text)

    def offset(position):
        start = lines[position.line].encode("utf-16-le")[: 2 * position.character].decode("utf-16-le")
        return len("".join(lines[: position.line]) + start)

    return text[: offset(edit.range.start)] + edit.new_text + text[offset(edit.range.end) :]
