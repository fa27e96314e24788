import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { rootCertificates } from 'node:tls';
import { type Environment, messageOf, UsageError } from '@tenantry/model';

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Node's roots and the configured ones, or undefined when none is configured. */
export function readTrustedCertificates(env: Environment, caFile: string | undefined): string[] | undefined {
  const extra = [
    ...readAmbient(env.NODE_EXTRA_CA_CERTS),
    ...readAmbient(env.SSL_CERT_FILE),
    ...(caFile ? readCaFile(caFile) : []),
  ];
  return extra.length === 0 ? undefined : [...new Set([...rootCertificates, ...extra])];
}

/** Node and Go carry on when these variables name a missing file, and other programs share them. */
function readAmbient(path: string | undefined): string[] {
  try {
    return path ? certificatesIn(path) : [];
  } catch {
    return [];
  }
}

function readCaFile(path: string): string[] {
  try {
    const certificates = certificatesIn(path).map((pem) => new X509Certificate(pem).toString());
    if (certificates.length === 0) throw new Error('it holds no "BEGIN CERTIFICATE" block');
    return certificates;
  } catch (cause) {
    throw new UsageError(`--ca-file ${path} is not a readable PEM file: ${messageOf(cause)}`, { cause });
  }
}

function certificatesIn(path: string): string[] {
  return readFileSync(path, 'utf8').match(CERTIFICATE) ?? [];
}
