// Certificates that are made for one run of the tests.

import { execFileSync } from "node:child_process";
import path from "node:path";

/** A root, or with an issuer the certificate of the host `name`. */
export function makeCertificate(folder, name, issuer) {
  const [pem, key] = ["pem", "key"].map((ending) => path.join(folder, `${name}.${ending}`));
  const args = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];
  args.push("-subj", `/CN=${name}`, "-out", pem, "-keyout", key);
  if (issuer) {
    args.push("-CA", issuer.pem, "-CAkey", issuer.key);
    args.push("-addext", "basicConstraints=CA:FALSE", "-addext", `subjectAltName=DNS:${name}`);
  }
  execFileSync("openssl", args, { stdio: "pipe" });
  return { pem, key };
}
