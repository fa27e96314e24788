"""What the modules that reach the cluster share. They connect as kubernetes.core's own modules do."""

from __future__ import annotations

import json
from typing import Any, Callable

from ansible.module_utils.basic import AnsibleModule, missing_required_lib
from ansible_collections.kubernetes.core.plugins.module_utils.args_common import AUTH_ARG_SPEC
from ansible_collections.kubernetes.core.plugins.module_utils.k8s.client import get_api_client

CONFLICT = 409
ATTEMPTS = 5


def run_module(arguments: dict[str, Any], work: Callable[[Any, dict[str, Any]], tuple[bool, Any]]) -> None:
    """`work` tells whether it changed anything, and gives the object. It starts over when another writer came first."""
    module = AnsibleModule({**AUTH_ARG_SPEC, **arguments})
    try:
        import kubernetes  # noqa: F401
    except ImportError:
        module.fail_json(msg=missing_required_lib("kubernetes"))
    for attempt in range(1, ATTEMPTS + 1):
        try:
            client = get_api_client(**{name: module.params[name] for name in AUTH_ARG_SPEC})
            changed, result = work(client, module.params)
        except Exception as error:
            if getattr(error, "status", None) != CONFLICT or attempt == ATTEMPTS:
                module.fail_json(msg=describe(error))
        else:
            module.exit_json(changed=changed, result=result)


def describe(error: Exception) -> str:
    """The API server's own sentence, without the headers and traceback that the client adds."""
    try:
        return str(json.loads(getattr(error, "body", ""))["message"])
    except (KeyError, TypeError, ValueError):
        return str(error)
