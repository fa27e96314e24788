/** What a chart may ask of the cluster. */
export interface Capabilities {
  /** As the server gives it, such as `v1.34.3`. */
  kubeVersion: string;
  /** Sorted; each `group/version` and each `group/version/Kind`. */
  apiVersions: readonly string[];
  /** Some group did not answer, so its kinds may be missing. */
  partial: boolean;
}
