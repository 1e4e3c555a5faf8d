"""Which certificates a client trusts."""

import os
import ssl
from pathlib import Path

import grpc

from stillframe.errors import Error


def credentials(ca: str | os.PathLike[str] | None) -> grpc.ChannelCredentials:
    """They trust the roots in this PEM file alone, or else the platform's."""
    return grpc.ssl_channel_credentials(_read_roots(Path(ca)) if ca else _platform_roots())


def _read_roots(file: Path) -> bytes:
    try:
        # gRPC would only log a file that it cannot parse.
        ssl.create_default_context(cafile=file)
        return file.read_bytes()
    except ssl.SSLError as cause:
        raise Error(f"the CA file {file} holds no PEM certificate.") from cause
    except OSError as cause:
        raise Error(f"cannot read the CA file {file}: {cause.strerror}.") from cause


def _platform_roots() -> bytes | None:
    """gRPC's own list lacks what an administrator has added, so it serves only where Python finds none."""
    roots = ssl.create_default_context().get_ca_certs(binary_form=True)
    return "".join(map(ssl.DER_cert_to_PEM_cert, roots)).encode() or None
