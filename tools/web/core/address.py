"""Where the server listens, and under which names it answers."""

from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from tools.common.errors import InvalidError, Remedy

DEFAULT_PORT = 8470
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Address:
    """It cannot describe a server that takes passwords from a network without encryption."""

    listen: str = "127.0.0.1"
    port: int = DEFAULT_PORT
    url: str | None = None  # what people type, if they come from another computer
    certificate: Path | None = None
    key: Path | None = None  # the certificate's file may hold it instead
    proxy: str | None = None  # the IP address of the proxy that does the encrypting

    def __post_init__(self) -> None:
        for text in self.listen, self.proxy or self.listen:
            try:
                ip_address(text)
            except ValueError:
                raise InvalidError(f"{text} is not an IP address, such as 192.168.1.20") from None
        if self.key and not self.certificate:
            raise InvalidError("a key needs its certificate", Remedy.ENCRYPT_CONSOLE)
        if not self.encrypted and (self.url or not self.on_loopback):
            raise InvalidError(
                "other computers may reach the console only over HTTPS", Remedy.ENCRYPT_CONSOLE
            )
        if not self.url and (self.proxy or not self.on_loopback):
            raise InvalidError("the console needs to know its own address", Remedy.NAME_CONSOLE)
        if self.url and not _is_https_origin(self.url):
            raise InvalidError(f"{self.url} is not of the form https://NAME or https://NAME:PORT")

    @property
    def on_loopback(self) -> bool:
        return ip_address(self.listen).is_loopback

    @property
    def encrypted(self) -> bool:
        return bool(self.certificate or self.proxy)

    @property
    def origin(self) -> str:
        """The start of every link to the console, as a browser writes it."""
        if self.url:
            return self.url.lower().rstrip("/").removesuffix(":443")
        host = f"[{self.listen}]" if ":" in self.listen else self.listen
        return f"{'https' if self.certificate else 'http'}://{host}:{self.port}"

    def answers_to(self, host: str) -> bool:
        """`host` is a Host header. Its port does not count, since a tunnel may change it."""
        try:
            name = urlsplit(f"//{host}").hostname
        except ValueError:
            return False
        return name in (*LOOPBACK_NAMES, self.listen, urlsplit(self.origin).hostname)

    def accepts_peer(self, peer: str) -> bool:
        """Without TLS of its own, the server takes connections from the proxy and this computer."""
        if self.certificate or self.on_loopback:
            return True
        return ip_address(peer).is_loopback or ip_address(peer) == ip_address(self.proxy or "")


def _is_https_origin(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    extras = parts.path.strip("/") or parts.query or parts.fragment or parts.username
    return parts.scheme == "https" and has_host and not extras
