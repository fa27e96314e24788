import cluster from '../python/cluster.py?raw';
import landlock from '../python/landlock.py?raw';
import k8sEvent from '../python/modules/k8s_event.py?raw';
import k8sStatus from '../python/modules/k8s_status.py?raw';
import osdkMetric from '../python/modules/osdk_metric.py?raw';
import requeueAfter from '../python/modules/requeue_after.py?raw';
import supervise from '../python/supervise.py?raw';
import channel from '../python/tenantry_channel.py?raw';
import events from '../python/tenantry_events.py?raw';
import playbook from '../python/tenantry_playbook.py?raw';
import sdk from '../python/tenantry_sdk.py?raw';
import warm from '../python/warm.py?raw';
import warmCompile from '../python/warm_compile.py?raw';
import warmInterpreter from '../python/warm_interpreter.py?raw';
import warmModules from '../python/warm_modules.py?raw';
import warmYaml from '../python/warm_yaml.py?raw';

export const SUPERVISOR = 'supervise.py';
export const WARM_INTERPRETER = 'warm.py';
export const PLAYBOOK_LAUNCHER = 'launcher/tenantry_playbook.py';
export const CALLBACKS = 'callbacks';
export const CALLBACK_NAME = 'tenantry_events';
export const FALLBACK_COLLECTIONS = 'fallback';

export const LANDLOCK = landlock;

/** What runs outside the sandbox, and so lies outside the workspace. */
export const SUPERVISOR_FILES = { [SUPERVISOR]: supervise, 'landlock.py': landlock };
export const WARM_FILES = {
  ...SUPERVISOR_FILES,
  [WARM_INTERPRETER]: warm,
  'warm_compile.py': warmCompile,
  'warm_interpreter.py': warmInterpreter,
  'warm_modules.py': warmModules,
  'warm_yaml.py': warmYaml,
};

/** Our own Python, by its path in a workspace. */
export function assets(): Record<string, string> {
  const plugins = `${FALLBACK_COLLECTIONS}/ansible_collections/operator_sdk/util/plugins`;
  return {
    [PLAYBOOK_LAUNCHER]: playbook,
    'launcher/tenantry_channel.py': channel,
    'launcher/tenantry_sdk.py': sdk,
    [`${CALLBACKS}/${CALLBACK_NAME}.py`]: events,
    [`${plugins}/module_utils/cluster.py`]: cluster,
    [`${plugins}/modules/k8s_event.py`]: k8sEvent,
    [`${plugins}/modules/k8s_status.py`]: k8sStatus,
    [`${plugins}/modules/osdk_metric.py`]: osdkMetric,
    [`${FALLBACK_COLLECTIONS}/ansible_collections/tenantry/sdk/plugins/modules/osdk_metric.py`]: osdkMetric,
    [`${plugins}/modules/requeue_after.py`]: requeueAfter,
  };
}
