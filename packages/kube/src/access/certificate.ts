export const LOOPBACK = '127.0.0.1';

/** A certificate for one proxy. Its key never leaves memory. */
export async function createCertificate(): Promise<{ cert: string; key: string }> {
  const { generate } = await import('selfsigned');
  const { cert, private: key } = await generate([{ name: 'commonName', value: 'tenantry' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    // The clock may be set back during a run.
    notBeforeDate: new Date(Date.now() - 3_600_000),
    extensions: [
      { name: 'basicConstraints', cA: false, critical: true },
      { name: 'keyUsage', digitalSignature: true, critical: true },
      { name: 'extKeyUsage', serverAuth: true },
      { name: 'subjectAltName', altNames: [{ type: 7, ip: LOOPBACK }] },
    ],
  });
  return { cert, key };
}
