"""Certificates that are made for one run of the tests."""

import subprocess
from pathlib import Path


def make_certificate(folder: Path, name: str, issuer: Path | None = None) -> Path:
    """`NAME.pem`, beside `NAME.key`: a root, or with an issuer the certificate of the host `NAME`."""
    certificate = folder / f"{name}.pem"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", f"/CN={name}", "-out", str(certificate), "-keyout", str(certificate.with_suffix(".key"))]
    if issuer:
        command += ["-CA", str(issuer), "-CAkey", str(issuer.with_suffix(".key"))]
        command += ["-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName=DNS:{name}"]
    subprocess.run(command, check=True, capture_output=True)
    return certificate
