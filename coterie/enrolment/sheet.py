"""A printable page with a card for each participant: a QR code, and the steps for one app."""

from collections.abc import Sequence
from html import escape

import msgspec
import segno

from coterie.enrolment.apps import App

_STYLE = """
body { font: 10.5pt/1.35 system-ui, sans-serif; color: #000; background: #fff; margin: 0 auto;
       max-width: 185mm; }
section { display: grid; grid-template-columns: 58mm 1fr; gap: 5mm; padding: 5mm 0;
          border-bottom: 1px dashed #777; break-inside: avoid; }
section > div { min-width: 0; overflow-wrap: anywhere; }
svg { width: 58mm; height: 58mm; shape-rendering: crispEdges; }
h2 { font-size: 15pt; margin: 0; }
p, ol, dl { margin: 1.5mm 0; }
ol { padding-left: 5mm; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 3mm; font-size: 8.5pt; }
dd { margin: 0; font-family: ui-monospace, monospace; }
@media print { header { display: none; } }
"""


class Card(msgspec.Struct, frozen=True):
    """One participant's token, which is shown only once. Its `id` is for revoking it."""

    participant: str
    id: str
    token: str
    link: str


def sheet(study: str, app: App, address: str, cards: Sequence[Card]) -> str:
    """One HTML file that loads nothing and has no script."""
    sections = "\n".join(_section(study, app, address, card) for card in cards)
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        f"<title>Cards for {escape(study)}</title><style>{_STYLE}</style>\n"
        "<header><p>Print this page, cut it along the dashes, and give each participant their own "
        "card. Whoever has a card can post as that participant, so delete this file afterwards."
        f"</p></header>\n{sections}\n</html>\n"
    )


def _section(study: str, app: App, address: str, card: Card) -> str:
    # Trying all eight masks takes five times as long, and gains little on random text.
    code = segno.make_qr(card.link, error="m", mask=2)
    steps = "".join(f"<li>{escape(step)}</li>" for step in app.steps)
    settings = "".join(
        f"<dt>{name}</dt><dd>{escape(value.format(address=address, token=card.token))}</dd>"
        for name, value in app.by_hand.items()
    )
    return (
        f"<section>{code.svg_inline(omitsize=True, light='#fff', title='QR code')}<div>"
        f"<h2>{escape(card.participant)}</h2>"
        f"<p>Study {escape(study)}, card {card.id}. Keep this card to yourself.</p>"
        f"<ol>{steps}</ol><p>{escape(app.recorded)}</p>"
        f"<p>If the code does not work, enter these in {app.title}:</p><dl>{settings}</dl>"
        "</div></section>"
    )
