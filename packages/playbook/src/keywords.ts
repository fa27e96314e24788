const COMMON = `any_errors_fatal become become_exe become_flags become_method become_user check_mode connection debugger
  diff environment ignore_errors ignore_unreachable module_defaults name no_log port remote_user run_once throttle
  timeout vars`;
const INHERITED = `${COMMON} collections delegate_facts delegate_to tags when`;
const TASK = `${INHERITED} action args async async_val changed_when delay failed_when local_action loop loop_control
  loop_with notify poll register retries until`;

function words(text: string): ReadonlySet<string> {
  return new Set(text.split(/\s+/));
}

/** The keywords of ansible-core 2.20, by the name that messages give to their place. Of two suggestions, the first wins. */
export const KEYWORDS = {
  play: words(`tasks ${COMMON} collections fact_path force_handlers gather_facts gather_subset gather_timeout handlers hosts
    max_fail_percentage order post_tasks pre_tasks roles serial strategy tags user validate_argspec vars_files
    vars_prompt`),
  block: words(`${INHERITED} always block notify rescue`),
  task: words(TASK),
  handler: words(`${TASK} listen`),
  'role entry': words(`${INHERITED} role`),
  "role's meta file": words(`${COMMON} allow_duplicates argument_specs collections dependencies galaxy_info`),
  'playbook import': words(`${COMMON} import_playbook ansible.builtin.import_playbook ansible.legacy.import_playbook
    tags when`),
  loop_control: words(`${COMMON} break_when extended extended_allitems index_var label loop_var pause`),
} as const;

export type Place = keyof typeof KEYWORDS;

/** What `include_tasks` and `include_role` allow, beside `with_*` and a handler's `listen`. */
export const INCLUDE_KEYWORDS = words(`action args collections debugger ignore_errors listen loop loop_control loop_with
  name no_log register run_once tags timeout vars when`);

export const TASK_INCLUDE_OPTIONS = words('apply file _raw_params');

export const ROLE_INCLUDE_OPTIONS = words(`allow_duplicates apply defaults_from handlers_from name public role
  rolespec_validate tasks_from vars_from`);

/** They hold Jinja expressions without braces. */
export const CONDITIONS = words('when changed_when failed_when until');

export const JINJA_WORDS = words(`and as block break call continue do elif else endblock endcall endfilter endfor endif
  endmacro endset endwith extends false False filter for from if ignore import in include is loop macro missing none None
  not or recursive set true True with without context`);

/** Ansible defines these, and all that start with `ansible_`. */
export const MAGIC_VARIABLES = words(`environment group_names groups hostvars inventory_dir inventory_file
  inventory_hostname inventory_hostname_short item omit play_hosts playbook_dir role_name role_names role_path
  template_path vars`);
