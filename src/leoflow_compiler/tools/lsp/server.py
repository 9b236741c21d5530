"""The protocol's messages, and the modules that answer each."""

from __future__ import annotations

import asyncio
import inspect
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from leoflow_compiler.catalog.reader import Catalog
from leoflow_compiler.check.registry import built_in_rules
from leoflow_compiler.core.diagnostics import Diagnostic, Span, UsageError
from leoflow_compiler.core.version import __version__
from leoflow_compiler.project.config.model import CONFIG_NAME, Config, Options
from leoflow_compiler.project.own_catalog import open_catalog
from leoflow_compiler.tools.lsp import commands, fixes, graph, operators
from leoflow_compiler.tools.lsp.checker import Checker
from leoflow_compiler.tools.lsp.classes import Classes
from leoflow_compiler.tools.lsp.cursor import Cursor
from leoflow_compiler.tools.lsp.documents import Documents, path_of
from leoflow_compiler.tools.lsp.results import lines_in_templates
from leoflow_compiler.tools.lsp.text import Text, saved_source

OPEN_PAGE, REWRITE = "leoflow.openPage", "leoflow.rewrite"
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
_WATCHED = "**/*.{py,sql,sh,yaml,yml,json,txt,toml,airflowignore}"


class Server(LanguageServer):
    """Only its commands wait for a compile. All other answers come from the latest results."""

    def __init__(self, options: Options) -> None:
        super().__init__("leoflow", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self.checker = Checker(options, self._publish)
        self.results = self.checker.results
        self.checking: asyncio.Task[None] | None = None
        self.documents = Documents()
        self._said_unconfined = False
        # By real path, the URI under which the editor shows findings.
        self._shown_at: dict[str, str] = {}
        # By the project's root and its `catalog:`.
        self.catalogs: dict[tuple[str, str | None], Catalog] = {}

    def text_of(self, path: str) -> Text:
        source = self.checker.sources.get(path)
        return Text(path, saved_source(path) if source is None else source, self.workspace.position_codec)

    def location_of(self, span: Span) -> types.Location:
        path = os.path.realpath(span.file)
        return types.Location(self.documents.of(path).uri, self.text_of(path).range_of(span))

    def cursor_at(self, uri: str, position: types.Position) -> tuple[Text, Cursor]:
        text = self.text_of(path_of(uri))
        return text, Cursor(text.source, text.offset_of(position))

    def classes_of(self, path: str) -> Classes:
        config = self.results.config_of(path) or Config(self.checker.root_of(path))
        key = config.root, config.catalog
        if key not in self.catalogs:
            self.catalogs[key] = open_catalog(config)
        loaded = {read for checked in self.results.nearest(path) for read in checked.reads}
        return Classes(path, config, self.catalogs[key], loaded, lambda one: self.text_of(one).source)

    def options_of(self, path: str) -> Options:
        """With one profile, for work on one artifact."""
        config = self.results.config_of(path)
        return replace(self.checker.options, profile=config.profile) if config else self.checker.options

    def edited(self, uri: str, version: int, source: str) -> None:
        if path := self.documents.note(uri, version):
            self.checker.edit(path, source)

    def warn(self, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"leoflow: {message}"))

    def diagnostic(self, found: Diagnostic, text: Text) -> types.Diagnostic:
        notes = [
            types.DiagnosticRelatedInformation(self.location_of(one.span), one.message) for one in found.notes
        ]
        return types.Diagnostic(
            range=text.range_of(found.span),
            message=f"{found.message}\nhelp: {found.help}",
            severity=_SEVERITIES[found.severity],
            code=found.rule,
            source="leoflow",
            related_information=notes,
        )

    def workspace_edit(self, edits: Mapping[str, list[types.TextEdit]]) -> types.WorkspaceEdit:
        changes: list[types.TextDocumentEdit | types.CreateFile] = []
        for path, of_file in edits.items():
            uri, version = self.documents.of(path)
            if not os.path.lexists(path):
                changes.append(types.CreateFile(uri, options=types.CreateFileOptions(ignore_if_exists=True)))
            document = types.OptionalVersionedTextDocumentIdentifier(uri=uri, version=version)
            changes.append(types.TextDocumentEdit(document, list(of_file)))
        return types.WorkspaceEdit(document_changes=changes)

    def findings_at(self, text: Text, place: types.Range) -> Iterator[Diagnostic]:
        for found in self.results.findings_in(text.path):
            extent = text.range_of(found.span)
            if extent.start <= place.end and place.start <= extent.end:
                yield found

    def _publish(self) -> None:
        if self.results.unconfined and not self._said_unconfined:
            self._said_unconfined = True
            self.warn(f"compiling without the sandbox, since {self.results.unconfined}")
        while self.results.unsent:
            text = self.text_of(self.results.unsent.pop())
            uri, version = self.documents.of(text.path)
            if (earlier := self._shown_at.get(text.path, uri)) != uri:
                self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(earlier, []))
            self._shown_at[text.path] = uri
            found = [self.diagnostic(one, text) for one in self.results.findings_in(text.path)]
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(uri=uri, diagnostics=found, version=version)
            )


def _initialized(ls: Server, params: types.InitializedParams) -> None:
    ls.checking = asyncio.create_task(ls.checker.run())
    workspace = ls.client_capabilities.workspace
    if (
        workspace
        and workspace.did_change_watched_files
        and workspace.did_change_watched_files.dynamic_registration
    ):
        watched = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(_WATCHED)])
        registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, watched)
        ls.client_register_capability(types.RegistrationParams([registration]))


def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    ls.edited(params.text_document.uri, params.text_document.version, params.text_document.text)


def _changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    for change in params.content_changes:
        ls.edited(params.text_document.uri, params.text_document.version, change.text)


def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    if path := ls.documents.close(params.text_document.uri):
        ls.checker.edit(path, None)


def _saved(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    ls.catalogs.clear()
    ls.checker.disk_changed()


def _files_changed(ls: Server, params: types.DidChangeWatchedFilesParams) -> None:
    ls.catalogs.clear()
    ls.checker.disk_changed()


def _complete(ls: Server, params: types.CompletionParams) -> types.CompletionList:
    text, cursor = ls.cursor_at(params.text_document.uri, params.position)
    users = ls.results.nearest(text.path)
    items = graph.completions(text, cursor, users)
    if not items and text.path.endswith(".py") and (users or "airflow" in text.source):
        items = operators.completions(text, cursor, ls.classes_of(text.path))
    return types.CompletionList(is_incomplete=False, items=items)


def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    text, cursor = ls.cursor_at(params.text_document.uri, params.position)
    parts = []
    if text.path.endswith(".py"):
        parts.append(graph.hover(text, cursor, ls.results.nearest(text.path)))
        parts.append(operators.hover(cursor, ls.classes_of(text.path)))
    for found in ls.findings_at(text, types.Range(params.position, params.position)):
        explanation = found.explanation or ""
        if found.rule in built_in_rules().ids:
            explanation = built_in_rules().named(found.rule).explanation
        parts.append(f"**{found.rule}**\n\n{inspect.cleandoc(explanation)}")
    shown = "\n\n---\n\n".join(filter(None, dict.fromkeys(parts)))
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, shown)) if shown else None


def _definition(ls: Server, params: types.DefinitionParams) -> list[types.Location]:
    text, cursor = ls.cursor_at(params.text_document.uri, params.position)
    return list(map(ls.location_of, graph.definitions(text, cursor, ls.results.nearest(text.path))))


def _symbols(ls: Server, params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    path = path_of(params.text_document.uri)
    return graph.symbols(ls.text_of(path), ls.results.outlines_of(path))


def _fixes(ls: Server, found: Diagnostic, text: Text) -> Iterator[fixes.Fix]:
    yield from fixes.suggested_names(found, found.span, text)
    for span in lines_in_templates(found):
        yield from fixes.suggested_names(found, span, ls.text_of(span.file))
    if config := ls.results.config_of(text.path):
        settings = os.path.realpath(config.file or os.path.join(config.root, CONFIG_NAME))
        yield from fixes.in_settings(found, ls.text_of(settings))
        yield from fixes.ignoring(found, config, text)


def _actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri = params.text_document.uri
    text = ls.text_of(path_of(uri))
    actions = []
    for found in ls.findings_at(text, params.range):
        kind, about = types.CodeActionKind.QuickFix, [ls.diagnostic(found, text)]
        if found.fixable and text.path.endswith(".py"):
            command = types.Command(title="Rewrite this file for Airflow 3", command=REWRITE, arguments=[uri])
            actions.append(types.CodeAction(command.title, kind, about, command=command))
        for fix in _fixes(ls, found, text):
            actions.append(
                types.CodeAction(fix.title, kind, about, edit=ls.workspace_edit({fix.path: fix.edits}))
            )
    if ls.results.outlines_of(text.path):
        command = types.Command(title="Open the DAG's page", command=OPEN_PAGE, arguments=[uri])
        actions.append(types.CodeAction(command.title, types.CodeActionKind.Source, command=command))
    only = params.context.only
    return _each_once(action for action in actions if not only or action.kind in only)


def _each_once(actions: Iterable[types.CodeAction]) -> list[types.CodeAction]:
    """Findings that overlap can have the same fix."""
    kept: list[types.CodeAction] = []
    for action in actions:
        for earlier in kept:
            if (earlier.title, earlier.edit) == (action.title, action.edit):
                earlier.diagnostics = [*(earlier.diagnostics or ()), *(action.diagnostics or ())]
                break
        else:
            kept.append(action)
    return kept


async def _open_page(ls: Server, uri: str) -> str | None:
    path = path_of(uri)
    options = ls.options_of(path)
    try:
        page = await ls.checker.background.run(
            lambda workspace: commands.write_page(workspace, path, options)
        )
    except UsageError as error:
        ls.warn(str(error))
        return None
    address = Path(page).as_uri()
    window = ls.client_capabilities.window
    if window and window.show_document and window.show_document.support:
        ls.window_show_document(types.ShowDocumentParams(address, external=True))
    else:
        ls.window_show_message(types.ShowMessageParams(types.MessageType.Info, f"The page is at {address}"))
    return address


async def _rewrite(ls: Server, uri: str) -> None:
    path = path_of(uri)
    options, unsaved = ls.options_of(path), dict(ls.checker.unsaved)
    try:
        rewrites = await ls.checker.background.run(lambda _: commands.rewrites(path, options, unsaved))
    except UsageError as error:
        ls.warn(str(error))
        return
    edits = {}
    for file, (old, new) in rewrites.items():
        text = ls.text_of(file)
        if text.source.removeprefix("\ufeff") != old:
            ls.warn(f"{os.path.basename(file)} has changed, so nothing was rewritten; save it and try again")
            return
        edits[file] = text.edits_to(text.source.removesuffix(old) + new)
    await ls.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(ls.workspace_edit(edits)))


def serve(options: Options) -> None:
    server = Server(options)
    server.feature(types.INITIALIZED)(_initialized)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_opened)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_changed)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(_saved)
    server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(_files_changed)
    triggers = types.CompletionOptions(trigger_characters=list("(.{'\""))
    server.feature(types.TEXT_DOCUMENT_COMPLETION, triggers)(_complete)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(types.TEXT_DOCUMENT_DEFINITION)(_definition)
    server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)(_symbols)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION)(_actions)
    server.command(OPEN_PAGE)(_open_page)
    server.command(REWRITE)(_rewrite)
    # The protocol gets streams of its own: a stray print can't corrupt it, and a fork can close `sys.stdin`.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    try:
        server.start_io(requests, replies)
    finally:
        server.checker.close()
