"""A long text is searched only near the words that can name a secret, and must give what a short one does."""

import pytest

from leoflow_compiler.loading.redaction.patterns import IN_SETTINGS, find_secrets

FILLER = "İzmir,35,Secretary\n" * 40


@pytest.mark.parametrize(
    "text",
    [
        "DB_PASSWORD=hunter2",
        "  - Api-Key: hunter2  # for now",
        'webhookUrl\n\n:\nstr\n=\n\n  "hunter2"',
        "load --user me --access-token hunter2",
        "https://x.test/?next=a&token=hunter2",
        "curl -s -u me:hunter2 x.test",
        "postgres://me:hunter2@db",
    ],
)
def test_a_secret_is_found_wherever_it_stands(text):
    for before, after in [("", ""), (FILLER, ""), ("", "\n" + FILLER), (FILLER, "\n" + FILLER)]:
        whole = before + text + after
        assert {whole[match.start : match.end] for match in find_secrets(whole, IN_SETTINGS)} == {"hunter2"}
