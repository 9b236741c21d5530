"""All that tracing needs of a piece and that its text alone decides."""

from __future__ import annotations

import os
from typing import NamedTuple

from leoflow_compiler.loading.code import names
from leoflow_compiler.loading.code.digests import digest_of_piece
from leoflow_compiler.loading.code.file_names import WrittenNames, names_written_in
from leoflow_compiler.loading.code.mentions import Mentions, mentions_in
from leoflow_compiler.loading.code.outline import ImportedName
from leoflow_compiler.loading.code.pieces import Piece, once_for_piece


class PieceReading(NamedTuple):
    digest: str
    mentions: Mentions
    outer_names: list[names.OuterName]
    imports: list[ImportedName]
    modules_named: list[str]
    written: WrittenNames


@once_for_piece
def reading_of(piece: Piece) -> PieceReading:
    return PieceReading(
        digest=digest_of_piece(piece),
        mentions=mentions_in(piece, os.path.dirname(piece.source.path)),
        outer_names=list(names.outer_names(piece)),
        imports=list(names.imports_in(piece)),
        modules_named=list(names.modules_named_in(piece)),
        written=names_written_in(piece),
    )
