/** Appends each task's whole result to the file that RESULTS names. */
export const RECORDER = `
import json, os
from ansible.plugins.callback import CallbackBase
class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "aggregate", "recorder"
    def record(self, status, outcome):
        task, result = (getattr(outcome, name if hasattr(outcome, name) else "_" + name) for name in ("task", "result"))
        with open(os.environ["RESULTS"], "a") as file:
            print(json.dumps({"task": task.name or task.action, "status": status, "result": dict(result)}, default=str), file=file)
    def v2_runner_on_ok(self, result): self.record("ok", result)
    def v2_runner_on_skipped(self, result): self.record("skipped", result)
    def v2_runner_on_failed(self, result, ignore_errors=False): self.record("failed", result)
`;

/** Tells what its interpreter is like. Only `forked` may differ between the ways of starting it. */
const SELF = `#!/usr/bin/python
import sys
forked = "kubernetes" in sys.modules
import atexit, locale, os, signal, tempfile, threading, time
from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.splitter import ORIGIN
module = AnsibleModule({"end": {}, "client": {"type": "bool"}})
end = module.params["end"]
if end == "raise": raise ValueError("broken")
if end == "text": sys.exit("gave up")
if end == "late":
    left_open = open("left-open", "w")
    left_open.write("flushed ")
    atexit.register(lambda: open("at-exit", "w").write("ran "))
    threading.Timer(0.1, lambda: open("by-thread", "w").write("joined")).start()
module.exit_json(
    forked=forked, origin=ORIGIN, umask=os.umask(0), cwd=os.getcwd(), pwd=os.environ["PWD"], temp=tempfile.gettempdir(),
    zone=time.strftime("%z", time.localtime(0)), encoding=locale.getpreferredencoding(), optimize=sys.flags.optimize,
    odd=os.environ.get("ODD"), stdin=sys.stdin.read(), files=sorted(os.listdir("/proc/self/fd")),
    signals=[str(signal.getsignal(each)) for each in (signal.SIGCHLD, signal.SIGTERM, signal.SIGPIPE)],
    blocked=list(signal.pthread_sigmask(signal.SIG_BLOCK, [])),
    ours=[name for name in sys.modules if name.startswith(("ansible.cli", "warm", "supervise", "landlock"))],
    kubeconfig=module.params["client"] and __import__("kubernetes").config.kube_config.KUBE_CONFIG_DEFAULT_LOCATION,
)
`;

const TASKS = String.raw`
- { name: plain, self: {} }
- name: variables
  self: { client: true }
  environment: { TZ: XXX-3, ODD: "it's $HOME; \"ü\"\nnext", TMPDIR: '{{ playbook_dir }}', KUBECONFIG: /another }
- { name: read at start, self: {}, environment: { PYTHONOPTIMIZE: '1' } }
- { name: other interpreter, self: {}, vars: { ansible_python_interpreter: '{{ playbook_dir }}/python.sh' } }
- { name: become, self: {}, become: true, become_user: other, become_exe: '{{ playbook_dir }}/sudo.sh' }
- { name: delegated, self: {}, delegate_to: 127.0.0.1 }
- { name: not pipelined, self: {}, vars: { ansible_pipelining: false } }
- { name: async, self: {}, async: 100, poll: 1 }
- { name: late, self: { end: late } }
- { name: after it, command: cat left-open at-exit by-thread }
- { name: exception, self: { end: raise }, ignore_errors: true }
- { name: exit with a text, self: { end: text }, ignore_errors: true }
- { name: failing command, shell: echo out; echo err >&2; exit 3, ignore_errors: true }
- { name: long output, command: seq 20000 }
- { name: configured, debug: { msg: "{{ lookup('config', 'DEFAULT_TIMEOUT') }} {{ ansible_facts.keys() | list }}" } }
- { name: vendored, community.general.ini_file: {} }
- { name: skipped, ping: {}, when: false }
- name: objects
  kubernetes.core.k8s: { namespace: '{{ space }}', template: map.yml.j2, apply: true }
  loop: [first, first, second]
  notify: changed
- name: refused
  kubernetes.core.k8s: { namespace: '{{ space }}', kind: ConfigMap, name: Bad_Name }
  ignore_errors: true
- name: new kind
  kubernetes.core.k8s:
    wait: true
    wait_sleep: 1
    wait_condition: { type: Established }
    definition:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: { name: 'toys.{{ space }}.example.org' }
      spec:
        group: '{{ space }}.example.org'
        scope: Namespaced
        names: { kind: Toy, plural: toys }
        versions: [{ name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object } } }]
- name: of the new kind
  kubernetes.core.k8s: { namespace: '{{ space }}', api_version: '{{ space }}.example.org/v1', kind: Toy, name: top }
- { name: looked up, debug: { msg: "{{ lookup('kubernetes.core.k8s', kind='ConfigMap', namespace=space).data }}" } }
- { meta: flush_handlers }
- { name: the end, fail: { msg: no further } }
`;

/** A playbook whose role meets all that a fork could get wrong. It needs the variable `space`, a namespace. */
export const VARIED_ROLE = {
  'site.yml': '- { hosts: localhost, roles: [varied] }',
  'ansible.cfg': '[defaults]\ntimeout = 77\n',
  'callback_plugins/recorder.py': RECORDER,
  'python.sh': '#!/bin/sh\nODD=wrapped exec "$REAL_PYTHON" "$@"\n',
  'sudo.sh': '#!/bin/sh\nwhile [ "$1" != /bin/sh ]; do shift; done\nODD=became exec "$@"\n',
  'roles/varied/tasks/main.yml': TASKS,
  'roles/varied/handlers/main.yml': '- { name: changed, ping: {} }',
  'roles/varied/templates/map.yml.j2':
    '{ apiVersion: v1, kind: ConfigMap, metadata: { name: map }, data: { a: {{ item }} } }',
  'roles/varied/library/self.py': SELF,
  // These three have installed namesakes.
  'roles/varied/library/ping.py':
    'from ansible.module_utils.basic import AnsibleModule\nAnsibleModule({}).exit_json(ping="own")\n',
  'roles/varied/module_utils/splitter.py': 'ORIGIN = "own"\n',
  'collections/ansible_collections/community/general/plugins/modules/ini_file.py':
    'from ansible.module_utils.basic import AnsibleModule\nAnsibleModule({}).exit_json(origin="vendored")\n',
};
