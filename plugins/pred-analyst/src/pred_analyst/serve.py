"""`pred serve`."""

import ipaddress
import logging
import socket
from pathlib import Path

import click

from pred_signals import PredError

from .options import gallery_option, model_option, open_gallery

MAX_UPLOAD_MB = 512
_LEAST_TOKEN = 16  # characters


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other than loopback needs a token.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free one.")
@click.option("--token", envvar="PRED_TOKEN", show_envvar=True, help="The key that every request must give.")
@click.option("--max-upload", default=MAX_UPLOAD_MB, show_default=True, type=click.IntRange(1), metavar="MB")
@model_option
@gallery_option
def serve(host: str, port: int, token: str | None, max_upload: int, model_name: str, gallery: str | None) -> None:
    """Serve a page that analyses recordings, and a chat endpoint that is compatible with OpenAI's."""
    if token is None and not is_loopback(host):
        raise PredError(f"others could reach --host {host}; set PRED_TOKEN to a long secret, or leave --host out")
    if token is not None and not (len(token) >= _LEAST_TOKEN and all("!" <= each <= "~" for each in token)):
        raise PredError(f"a token has at least {_LEAST_TOKEN} ASCII characters, and no space; choose another")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise PredError(f"cannot listen on {host}, port {port} ({error.strerror}); change --host or --port") from None

    from waitress import serve as run

    from pred_data import load_model

    from .server import create_app

    known, name = open_gallery(gallery), Path(model_name).name
    app = create_app(load_model(model_name), name, known, token=token, max_upload_mb=max_upload)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    click.echo(f"The page is at {address}/{'#token=YOUR_TOKEN' if token else ''} and the endpoint at {address}/v1")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    # Just above the application's own limit, whose refusal says more.
    run(app, sockets=[listener], threads=8, max_request_body_size=(2 * max_upload + 16) << 20, _quiet=True)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
