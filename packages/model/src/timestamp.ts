/** To the second, as Kubernetes writes times: `2024-01-02T03:04:05Z`. */
export function timestampOf(epochMs: number): string {
  return new Date(epochMs).toISOString().replace(/\.\d+/, '');
}
