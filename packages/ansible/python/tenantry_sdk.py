"""Stands in for what the Operator SDK's image has, and roles count on."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

from ansible.parsing import dataloader
from ansible.playbook.role import definition
from ansible.plugins.action import ActionBase
from ansible.utils.path import unfrackpath

METRIC_ACTIONS = ("osdk_metric", "operator_sdk.util.osdk_metric")
# The collection's own module, if it is installed, posts to a port of the SDK.
METRIC_MODULE = "tenantry.sdk.osdk_metric"
INTERPRETER = "ansible_python_interpreter"
# Those of the image, which have the Kubernetes client.
IMAGE_INTERPRETERS = ("/usr/bin/python3", "/usr/local/bin/python3")
IN_IMAGE_HOME = re.compile(r"(?<![\w./}-])/opt/ansible/(\w[\w.-]*)")
# Other options, such as a manifest or the command of k8s_exec, may speak of a pod's files.
LOCAL_OPTIONS = ("path", "src", "chdir", "chart_ref", "cmd", "_raw_params")


def action_of(task: Any) -> str:
    return str(task.resolved_action or task.action)


def in_own_home(text: str) -> str:
    """/opt/ansible is the image's HOME. What a watch has there is linked into the run's."""

    def linked(match: re.Match[str]) -> str:
        link = os.path.join(os.environ["HOME"], match[1])
        return os.readlink(link) if os.path.islink(link) else match[0]

    return IN_IMAGE_HOME.sub(linked, text)


def find_files_of_image() -> None:
    """For all that Ansible reads itself: roles, includes, variables, templates and lookups."""

    def unfrack(path: Any, *args: Any, **kwargs: Any) -> Any:
        return unfrackpath(in_own_home(os.fsdecode(path)), *args, **kwargs)

    for module in (dataloader, definition):
        vars(module)["unfrackpath"] = unfrack


def translate_options(options: dict[str, Any]) -> None:
    if options.get("executable") in IMAGE_INTERPRETERS:
        options["executable"] = sys.executable
    for name in LOCAL_OPTIONS:
        if isinstance(options.get(name), str) and IN_IMAGE_HOME.search(options[name]):
            options[name] = in_own_home(options[name])


def stand_in_for_image() -> None:
    execute = ActionBase._execute_module

    def execute_as_in_image(action: ActionBase, module_name: str | None = None, *args: Any, **kwargs: Any) -> Any:
        variables = kwargs.get("task_vars") or {}
        is_operator = "ansible_operator_meta" in variables and action._connection.transport == "local"
        if is_operator:
            translate_options(kwargs.get("module_args") or action._task.args)
            if variables.get(INTERPRETER) in (None, *IMAGE_INTERPRETERS):
                kwargs["task_vars"] = {**variables, INTERPRETER: sys.executable}
        if module_name is None and action_of(action._task) in METRIC_ACTIONS:
            module_name = METRIC_MODULE
        return execute(action, module_name, *args, **kwargs)

    ActionBase._execute_module = execute_as_in_image
