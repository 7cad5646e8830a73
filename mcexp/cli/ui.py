"""Start the MLflow UI on this machine, and print a link to the charts that compare your runs."""

import sys
from functools import cache

from mcexp.cli.common import parser_for, say
from mcexp.errors import McexpError
from mcexp.tracking.store import open_store
from mcexp.tracking.ui import USUAL_PORT, listening, serve
from mcexp.tracking.views import Comparison


def main(argv: list[str]) -> None:
    parser = parser_for("ui", __doc__)
    parser.add_argument("selector", nargs="?", metavar="EXPERIMENT|SWEEP", help="default: the latest experiment")
    parser.add_argument("--port", type=int, help=f"default: {USUAL_PORT}, or any free one if that is taken")
    args = parser.parse_args(argv)

    store = open_store(args.uri)
    if not store.experiments():
        raise McexpError(f"there is no store at {store.address.shown}: run `mcexp` here first, or give --uri")
    comparison = Comparison(store, args.selector)

    def publish() -> None:
        from mcexp.studies import overview

        try:
            comparison.publish(lambda selector: overview(selector, args.uri))
        except McexpError as error:  # as in a store that may only be read. The charts still work
            _complain(f"the page with intervals was not updated: {error}")

    if store.address.is_server:
        publish()
        link = store.address.shown.rstrip("/") + comparison.path
        say(f"The server has its own UI: {link}" if store.address.is_on_the_web else "Open this store's own UI.")
        return
    with listening(args.port) as listener:
        host, port = listener.getsockname()
        publish()
        ready = f"http://{host}:{port}{comparison.path}\nCtrl-C stops the UI."
        serve(store, listener, on_ready=lambda: say(ready), now_and_then=publish)


@cache  # once is enough
def _complain(problem: str) -> None:
    print(f"mcexp: {problem}", file=sys.stderr)
