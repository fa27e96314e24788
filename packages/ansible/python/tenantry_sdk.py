"""Stands in for two things that the Operator SDK's image has, and that roles count on."""

from __future__ import annotations

import sys
from typing import Any

from ansible.plugins.action import ActionBase

METRIC_ACTIONS = ("osdk_metric", "operator_sdk.util.osdk_metric")
# The collection's own module, if it is installed, posts to a port of the SDK.
METRIC_MODULE = "tenantry.sdk.osdk_metric"
INTERPRETER = "ansible_python_interpreter"
# Those of the image, which have the Kubernetes client.
IMAGE_INTERPRETERS = (None, "/usr/bin/python3", "/usr/local/bin/python3")


def action_of(task: Any) -> str:
    return str(task.resolved_action or task.action)


def stand_in_for_image() -> None:
    execute = ActionBase._execute_module

    def execute_as_in_image(action: ActionBase, module_name: str | None = None, *args: Any, **kwargs: Any) -> Any:
        variables = kwargs.get("task_vars") or {}
        is_operator = "ansible_operator_meta" in variables and action._connection.transport == "local"
        if is_operator and variables.get(INTERPRETER) in IMAGE_INTERPRETERS:
            kwargs["task_vars"] = {**variables, INTERPRETER: sys.executable}
        if module_name is None and action_of(action._task) in METRIC_ACTIONS:
            module_name = METRIC_MODULE
        return execute(action, module_name, *args, **kwargs)

    ActionBase._execute_module = execute_as_in_image
