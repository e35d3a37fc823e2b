"""The addresses of pages."""

from dataclasses import dataclass
from urllib.parse import quote, urlencode

from cisgraph.reporting.source import NoLinks


@dataclass(frozen=True)
class Links(NoLinks):
    """Links that stay within one run or, with none named, follow the latest."""

    run: str | None = None

    def to(self, path: str, name: str | None = None, /, **parameters: object) -> str:
        given = {key: value for key, value in {"run": self.run, **parameters}.items() if value is not None}
        segment = "" if name is None else "/" + quote(name, safe=":")
        return path + segment + ("?" + urlencode(given, doseq=True) if given else "")
