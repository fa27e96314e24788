import { expect, test } from 'vitest';
import { snakeCase } from './snake-case.ts';

test.each([
  ['flavorRef', 'flavor_ref'],
  ['nodeIP', 'node_ip'],
  ['enableHTTPS', 'enable_http_s'],
  ['dash-key', 'dash_key'],
  ['allowedIPs', 'allowed_ips'],
  ['enableIPv6', 'enable_ip_v6'],
  ['StorageClass', '_storage_class'],
  ['allowedIPsList', 'allowed_ips_list'],
  ['gzipZIPFile', 'gzip_z_ip_file'],
  ['LOG_LEVEL', '_log_level'],
  ['baseURLPath', 'base_url_path'],
  ['nodeIPURL', 'node_ip__url'],
  ['myJSONData', 'my_json_data'],
  ['URLPrefix', 'url_prefix'],
  ['node_IP', 'node__ip'],
  ['s3Bucket', 's3_bucket'],
  ['IPsAllowed', '_ips_allowed'],
  ['IP', '__ip'],
  ['k8sVersion', 'k8s_version'],
  ['x86v2Only', 'x_86_v2_only'],
  ['vCPUs', 'vcp_us'],
  ['xAxis', 'x_axis'],
  ['aB', 'ab'],
  ['example.org/cost-centre', 'example.org/cost_centre'],
  ['maxPods', 'max_pods'],
  ['größeMax', 'größe_max'],
  ['', ''],
  ['  ', ''],
])('%j becomes %j', (key, expected) => {
  expect(snakeCase(key)).toBe(expected);
});
