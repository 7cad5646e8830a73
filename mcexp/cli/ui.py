"""Start the MLflow UI on this machine, and print a link to the charts that compare your runs."""

from mcexp.cli.common import parser_for, say
from mcexp.errors import McexpError
from mcexp.tracking.store import open_store
from mcexp.tracking.ui import USUAL_PORT, listening, serve
from mcexp.tracking.views import charts_path


def main(argv: list[str]) -> None:
    parser = parser_for("ui", __doc__)
    parser.add_argument("selector", nargs="?", metavar="EXPERIMENT|SWEEP", help="default: the latest experiment")
    parser.add_argument("--port", type=int, help=f"default: {USUAL_PORT}, or any free one if that is taken")
    args = parser.parse_args(argv)

    store = open_store(args.uri)
    if not store.experiments():
        raise McexpError(f"there is no store at {store.address.shown}: run `mcexp` here first, or give --uri")
    path = charts_path(store, args.selector)
    if store.address.is_server:
        say(f"The server has its own UI: {store.address.shown.rstrip('/')}{path}")
        return
    with listening(args.port) as listener:
        host, port = listener.getsockname()
        serve(store, listener, on_ready=lambda: say(f"http://{host}:{port}{path}\nCtrl-C stops the UI."))
