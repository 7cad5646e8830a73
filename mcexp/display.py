"""Results that show themselves in a notebook."""

import base64
from html import escape

from mcexp.result import Result


class ShownResult(Result):
    def _repr_html_(self) -> str:
        from mcexp.paper.figures.run_figures import run_figures
        from mcexp.paper.summary import summary

        pictures = [
            f'<img alt="{name}" src="data:image/png;base64,{base64.b64encode(png).decode()}" style="max-height: 20em">'
            for name, png in run_figures(self).items()
        ]
        return f"<pre>{escape(summary(self))}</pre>{''.join(pictures)}"


class Results(list[Result]):
    """Those of a sweep, in the order of its jobs."""

    def _repr_html_(self) -> str:
        from mcexp.record.names import run_name
        from mcexp.stats.headline import headline
        from mcexp.text import with_interval

        rows = [["", "Job", "Metric", "Mean [95% ABC interval]"]]
        for number, result in enumerate(self):
            metric, mean, low, high, _ = headline(result)
            rows.append([str(number), run_name(result.config), metric, with_interval(mean, low, high)])
        cells = ("".join(f"<{'td' if n else 'th'}>{escape(cell)}" for cell in row) for n, row in enumerate(rows))
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"


def shown(result: Result) -> Result:
    return ShownResult(**vars(result))
